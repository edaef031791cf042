# Eight instance types in three zones, for three environments. As it stands it is dev; for the others:
#   spotkeeper apply environments.yaml --var-file environments/prod.vars.yaml
name: api-${var.env}
account: ${var.account}
variables:
  env: { default: dev }
  account: { default: "111122223333" }
  capacity: { default: 2 }
  subnets:
    description: One in each zone
    default: [subnet-0d00000000000000a, subnet-0d00000000000000b, subnet-0d00000000000000c]
spec:
  iam_fleet_role: arn:aws:iam::${var.account}:role/spot-fleet
  target_capacity: ${var.capacity}
  allocation_strategy: priceCapacityOptimized
  terminate_instances_on_delete: true
  launch_specification:
    - ami: resolve:ssm:/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64
      instance_types: [m5.large, m5a.large, m5d.large, m5n.large, m6a.large, m6i.large, m7a.large, m7i.large]
      subnet_id: ${var.subnets}
      iam_instance_profile: api-${var.env}
      root_block_device: { volume_size: 30, volume_type: gp3, encrypted: true }
      tags:
        Name: api-${var.env}
        environment: ${var.env}
