resource "aws_spot_fleet_request" "private_network" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami                    = local.ami
    instance_type          = "m5.large"
    subnet_id              = local.subnets.a
    vpc_security_group_ids = local.groups
    key_name               = "deploy key"
  }
}
