apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: private-load-balancers}
spec:
  description: A load balancer is open to the internet unless it lists its clients.
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [services]
  matchConditions:
    - {name: load-balancer, expression: object.spec.type == 'LoadBalancer'}
  params:
    private: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]
  validations:
    - expression: >-
        object.spec.?loadBalancerSourceRanges.orValue(['0.0.0.0/0'])
        .all(clients, params.private.exists(range, cidr(range).containsCIDR(clients.trim())))
      message: it takes clients from outside the private ranges
      field: spec.loadBalancerSourceRanges
      fix: list only private ranges
