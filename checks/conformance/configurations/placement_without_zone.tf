resource "aws_spot_fleet_request" "placement_without_zone" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami               = local.ami
    instance_type     = "m5.large"
    subnet_id         = local.subnets.a
    placement_group   = "close-together"
    placement_tenancy = "dedicated"
  }
}
