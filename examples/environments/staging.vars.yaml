env: staging
capacity: 3
subnets: [subnet-0e00000000000000a, subnet-0e00000000000000b, subnet-0e00000000000000c]
