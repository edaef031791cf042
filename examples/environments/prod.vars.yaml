env: prod
capacity: 12
subnets: [subnet-0f00000000000000a, subnet-0f00000000000000b, subnet-0f00000000000000c]
