resource "aws_spot_fleet_request" "public_address_without_subnet" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami                         = local.ami
    instance_type               = "m5.large"
    vpc_security_group_ids      = local.groups
    associate_public_ip_address = true
  }
}
