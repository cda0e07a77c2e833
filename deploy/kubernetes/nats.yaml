apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  clusterIP: None
  publishNotReadyAddresses: true # The nodes must find each other to become ready.
  selector: {app: nats}
  ports:
    - {name: clients, port: 4222}
    - {name: routes, port: 6222}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  serviceName: nats
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: nats}
  template:
    metadata:
      labels: {app: nats}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: nats}
      containers:
        - name: nats
          image: nats:2.9-alpine
          args: [--config, /etc/nats/nats.conf]
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: NATS_PASSWORD
              valueFrom: {secretKeyRef: {name: hooke, key: nats-password}}
            - {name: ROUTE_0, value: "nats://route:$(NATS_PASSWORD)@nats-0.nats:6222"}
            - {name: ROUTE_1, value: "nats://route:$(NATS_PASSWORD)@nats-1.nats:6222"}
            - {name: ROUTE_2, value: "nats://route:$(NATS_PASSWORD)@nats-2.nats:6222"}
          ports:
            - {name: clients, containerPort: 4222}
            - {name: routes, containerPort: 6222}
            - {name: monitor, containerPort: 8222}
          readinessProbe:
            # The full check can keep failing for the replica of an idle stream.
            httpGet: {path: "/healthz?js-server-only=true", port: monitor}
          livenessProbe:
            tcpSocket: {port: monitor}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/nats, readOnly: true}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: config
          configMap: {name: nats}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nats
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: nats}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nats
spec:
  podSelector:
    matchLabels: {app: nats}
  ingress:
    - from:
        - podSelector: {} # Only the pods of this namespace.
