# Tests eight nodes together, and finds the one at fault. Each pod saves its report on the shared
# volume, for `probehost report`. It needs Kubernetes 1.29 or later.
apiVersion: batch/v1
kind: Job
metadata:
  name: probehost-multi-node
spec:
  completionMode: Indexed
  # These two and PROBEHOST_TASKS are the number of nodes.
  completions: 8
  parallelism: 8
  # A pod that finds a fault fails. That must neither stop the others nor start it again.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: 1800
  template:
    spec:
      restartPolicy: Never
      # RoCE needs the host's interfaces. With a secondary network, give the pod that instead.
      hostNetwork: true
      containers:
        - name: probehost
          # Build it from the Containerfile, on a base image with your jobs' NCCL and libibverbs.
          image: registry.example/probehost:0.2.0
          imagePullPolicy: IfNotPresent
          # Pods start further apart than the tasks of srun, so they wait longer for each other.
          args: ["--profile", "multi-node", "--set", "nccl-allreduce.params.join_timeout=10m", "--output", "%h.json", "--strict-ownership"]
          workingDir: /shared
          env:
            - name: PROBEHOST_TASKS
              value: "8"
            - name: PROBEHOST_JOB
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}}
            - name: PROBEHOST_NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          resources:
            # All of a node's GPUs, so that each pod has a node of its own. The second name is the
            # one that your RDMA device plugin gives.
            limits: {nvidia.com/gpu: 8, rdma/hca: 1}
          securityContext:
            capabilities: {add: [IPC_LOCK]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: shared, mountPath: /shared}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        # It must have the access mode ReadWriteMany.
        - name: shared
          persistentVolumeClaim: {claimName: probehost}
        - name: shm
          emptyDir: {medium: Memory, sizeLimit: 1Gi}
