resource "aws_spot_fleet_request" "placement" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami               = local.ami
    instance_type     = "m5.large"
    availability_zone = "us-east-1c"
    placement_group   = "close-together"
    placement_tenancy = "dedicated"
    ebs_optimized     = true
    monitoring        = true
  }
}
