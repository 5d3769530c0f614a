# Tests all eight GPUs of one node, once.
apiVersion: batch/v1
kind: Job
metadata:
  name: probehost
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 600
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: probehost
          # Build it from the Containerfile, and put the name of your registry here.
          image: registry.example/probehost:0.2.0
          imagePullPolicy: IfNotPresent
          args: ["--profile", "default", "--timeout", "5m", "--strict-ownership"]
          env:
            - name: PROBEHOST_NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          resources:
            limits: {nvidia.com/gpu: 8}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: shm
          emptyDir: {medium: Memory, sizeLimit: 1Gi}
