apiVersion: v1
kind: Pod
metadata:
  name: two-gpus
spec:
  containers:
    - name: main
      image: example.com/trainer
      resources:
        limits: {cpu: 2, memory: 4Gi, example.com/gpu: 2}
