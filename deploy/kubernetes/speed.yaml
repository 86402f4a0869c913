apiVersion: apps/v1
kind: Deployment
metadata:
  name: tandem-speed
spec:
  replicas: 2
  selector:
    matchLabels: {app: tandem, role: speed}
  template:
    metadata:
      labels: {app: tandem, role: speed}
    spec:
      # A service's own variables would be taken for settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      containers:
        - name: speed
          image: tandem:0.1.0
          args: [speed]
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
      volumes:
        - {name: definition, configMap: {name: tandem-definition}}
        - {name: state, emptyDir: {}}
