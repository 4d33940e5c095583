apiVersion: apps/v1
kind: Deployment
metadata:
  name: contract-parser
spec:
  strategy:
    type: RollingUpdate
    # No surge, so that an update needs no spare GPU.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  minReadySeconds: 10
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # they would set CONTRACT_PARSER_* variables
      terminationGracePeriodSeconds: 320
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: server
          image: contract-parser
          env:
            - {name: CONTRACT_PARSER_API_KEY_FILE, value: /run/secrets/contract-parser/api-key}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 8082}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 8Gi, nvidia.com/gpu: 1}
          startupProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /ping, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              exec: {command: [sleep, "10"]}  # until the Service has dropped this pod
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: api-key, mountPath: /run/secrets/contract-parser, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {sizeLimit: 2Gi}}
        - {name: api-key, secret: {secretName: contract-parser}}
