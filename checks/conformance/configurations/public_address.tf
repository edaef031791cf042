resource "aws_spot_fleet_request" "public_address" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami                         = local.ami
    instance_type               = "m5.large"
    subnet_id                   = local.subnets.b
    vpc_security_group_ids      = local.groups
    associate_public_ip_address = true
  }
}
