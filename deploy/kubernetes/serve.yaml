apiVersion: apps/v1
kind: Deployment
metadata:
  name: tandem-serve
spec:
  replicas: 2
  selector:
    matchLabels: {app: tandem, role: serve}
  template:
    metadata:
      labels: {app: tandem, role: serve}
    spec:
      # A service's own variables would be taken for settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      containers:
        - name: serve
          image: tandem:0.1.0
          args: [serve]
          envFrom:
            - configMapRef: {name: tandem}
            - secretRef: {name: tandem}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: definition, mountPath: /project, readOnly: true}
            - {name: state, mountPath: /var/lib/tandem}
          ports:
            - {name: http, containerPort: 7070}
          # With TLS, give both probes "scheme: HTTPS".
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            initialDelaySeconds: 60
            failureThreshold: 6
          # Lets the service stop sending calls before the server stops taking them.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
      volumes:
        - {name: definition, configMap: {name: tandem-definition}}
        - {name: state, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: tandem
spec:
  selector: {app: tandem, role: serve}
  ports:
    - {name: http, port: 7070, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tandem-serve
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: tandem, role: serve}
