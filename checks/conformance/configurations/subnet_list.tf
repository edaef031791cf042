resource "aws_spot_fleet_request" "subnet_list" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
    subnet_id     = join(",", values(local.subnets))
  }
}
