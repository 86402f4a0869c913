apiVersion: batch/v1
kind: CronJob
metadata:
  name: tandem-batch
spec:
  # Just after each step of the shortest refresh, in the definition's time zone.
  schedule: "1 0 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3
      template:
        metadata:
          labels: {app: tandem, role: batch}
        spec:
          restartPolicy: Never
          # A service's own variables would be taken for settings.
          enableServiceLinks: false
          automountServiceAccountToken: false
          terminationGracePeriodSeconds: 60
          securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
          containers:
            - name: batch
              image: tandem:0.1.0
              args: [batch, --in-service]
              envFrom:
                - configMapRef: {name: tandem}
                - secretRef: {name: tandem}
              resources:
                requests: {cpu: "2", memory: 8Gi}
                limits: {memory: 8Gi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: definition, mountPath: /project, readOnly: true}
                - {name: state, mountPath: /var/lib/tandem}
          volumes:
            - {name: definition, configMap: {name: tandem-definition}}
            - {name: state, emptyDir: {}}
