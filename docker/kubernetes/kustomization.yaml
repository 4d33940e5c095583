# kubectl create namespace contract-parser
# kubectl -n contract-parser create secret generic contract-parser --from-literal=api-key=KEY
# kubectl apply -k docker/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: contract-parser
labels:
  - pairs: {app.kubernetes.io/name: contract-parser}
    includeSelectors: true
images:
  - {name: contract-parser, newName: contract-parser, newTag: cuda}  # newName: the registry you pushed to
resources: [deployment.yaml, service.yaml, scaling.yaml, network-policy.yaml]
