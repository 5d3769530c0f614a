# A pod whose job starts only if CUDA works on its GPUs. Both containers ask for the same number, so
# that the init container's GPUs are passed on to the job.
apiVersion: v1
kind: Pod
metadata:
  name: training
spec:
  restartPolicy: Never
  initContainers:
    - name: probehost
      # Build it from the Containerfile, and put the name of your registry here.
      image: registry.example/probehost:0.2.0
      imagePullPolicy: IfNotPresent
      args: ["--profile", "quick", "--timeout", "2m", "--strict-ownership"]
      env:
        - name: PROBEHOST_NODE_NAME
          valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
      resources:
        limits: {nvidia.com/gpu: 8}
      terminationMessagePolicy: FallbackToLogsOnError
  containers:
    - name: training
      image: registry.example/your-job:1.0
      resources:
        limits: {nvidia.com/gpu: 8}
