variable "instance_types" {
  type    = list(string)
  default = ["m5.large", "c5.large"]
}

resource "aws_spot_fleet_request" "dynamic_pools" {
  iam_fleet_role      = local.role
  target_capacity     = length(var.instance_types) * 2
  allocation_strategy = "priceCapacityOptimized"

  dynamic "launch_specification" {
    for_each = setproduct(var.instance_types, values(local.subnets))
    iterator = pool

    content {
      ami           = local.ami
      instance_type = pool.value[0]
      subnet_id     = pool.value[1]
      tags          = { pool = format("%s-%02d", pool.value[0], pool.key) }
    }
  }
}
