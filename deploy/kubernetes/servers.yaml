# Any server, for runs, sweeps and jobs.
apiVersion: v1
kind: Service
metadata:
  name: hooke
spec:
  selector: {app: hooke-server}
  ports:
    - {name: grpc, port: 50051}
---
# One server, for its sessions: hooke-0.hooke-servers.hooke.svc, and so on.
apiVersion: v1
kind: Service
metadata:
  name: hooke-servers
spec:
  clusterIP: None
  publishNotReadyAddresses: true # Sessions work while NATS is down.
  selector: {app: hooke-server}
  ports:
    - {name: grpc, port: 50051}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hooke
spec:
  serviceName: hooke-servers
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: hooke-server}
  template:
    metadata:
      labels: {app: hooke-server}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: hooke
          args:
            - --listen=0.0.0.0:50051
            - --http=0.0.0.0:8080
            - --metrics=0.0.0.0:9090
            - --data=/data
            - --log-format=json
          env:
            - name: NATS_PASSWORD
              valueFrom: {secretKeyRef: {name: hooke, key: nats-password}}
            - name: HOOKE_SERVER_QUEUE
              value: "nats://hooke:$(NATS_PASSWORD)@nats-0.nats:4222,\
                nats://hooke:$(NATS_PASSWORD)@nats-1.nats:4222,\
                nats://hooke:$(NATS_PASSWORD)@nats-2.nats:4222"
            - {name: HOOKE_SERVER_TLS_CERT, value: /secrets/tls.crt}
            - {name: HOOKE_SERVER_TLS_KEY, value: /secrets/tls.key}
            - {name: HOOKE_SERVER_TOKENS_FILE, value: /secrets/tokens}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: viewer, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "2", memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secrets, mountPath: /secrets, readOnly: true}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: secrets
          secret:
            secretName: hooke
            items:
              - {key: tls.crt, path: tls.crt}
              - {key: tls.key, path: tls.key}
              - {key: tokens, path: tokens}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
