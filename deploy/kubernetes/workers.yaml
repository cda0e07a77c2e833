# Workers keep nothing, so add and remove them at any time.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hooke-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: hooke-worker}
  template:
    metadata:
      labels: {app: hooke-worker}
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
        - name: worker
          image: hooke
          args: [--worker, --metrics=0.0.0.0:9090, --log-format=json]
          env:
            - name: NATS_PASSWORD
              valueFrom: {secretKeyRef: {name: hooke, key: nats-password}}
            - name: HOOKE_SERVER_QUEUE
              value: "nats://hooke:$(NATS_PASSWORD)@nats-0.nats:4222,\
                nats://hooke:$(NATS_PASSWORD)@nats-1.nats:4222,\
                nats://hooke:$(NATS_PASSWORD)@nats-2.nats:4222"
          ports:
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
            requests: {cpu: "2", memory: 1Gi}
            limits: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
