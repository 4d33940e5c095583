# Each worker keeps one core busy while it works, also with a GPU, so CPU use tracks load.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: contract-parser
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: contract-parser}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 600}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: contract-parser
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: contract-parser}
