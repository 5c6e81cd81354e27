# Keeps a credential for Amazon ECR, which lasts 12 hours, in the Secret ecr-credentials. Apply it in Plimsoll's
# namespace. Replace the role, the registry, the region and both images.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ecr-credentials
  # The role needs ecr:GetAuthorizationToken, ecr:BatchGetImage and ecr:GetDownloadUrlForLayer.
  annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/plimsoll"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: ecr-credentials}
rules: [{apiGroups: [""], resources: [secrets], resourceNames: [ecr-credentials], verbs: [create, get, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ecr-credentials}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ecr-credentials}
subjects: [{kind: ServiceAccount, name: ecr-credentials}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: ecr-credentials}
spec:
  schedule: "0 */4 * * *"
  concurrencyPolicy: Replace
  jobTemplate:
    spec:
      template:
        spec:
          serviceAccountName: ecr-credentials
          restartPolicy: OnFailure
          securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
          volumes: [{name: work, emptyDir: {medium: Memory}}]
          initContainers:
            - name: login
              image: example.com/aws-cli:2
              env:
                - {name: REGISTRY, value: 111122223333.dkr.ecr.eu-west-1.amazonaws.com}
                - {name: AWS_REGION, value: eu-west-1}
                - {name: HOME, value: /work}
              command: [sh, -ec]
              args:
                - |
                  password=$(aws ecr get-login-password)
                  config=$(printf '{"auths": {"%s": {"username": "AWS", "password": "%s"}}}' "$REGISTRY" "$password" | base64 -w0)
                  cat >secret.json <<END
                  {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "ecr-credentials"},
                   "type": "kubernetes.io/dockerconfigjson", "data": {".dockerconfigjson": "$config"}}
                  END
              workingDir: /work
              volumeMounts: [{name: work, mountPath: /work}]
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          containers:
            - name: store
              image: example.com/kubectl:1.34
              command: [kubectl]
              args: [apply, --server-side, --force-conflicts, --filename, secret.json]
              workingDir: /work
              volumeMounts: [{name: work, mountPath: /work}]
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
