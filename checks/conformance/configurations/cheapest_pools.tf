resource "aws_spot_fleet_request" "cheapest_pools" {
  iam_fleet_role              = local.role
  target_capacity             = 2
  instance_pools_to_use_count = 2

  launch_specification {
    ami               = local.ami
    instance_type     = "m5.large"
    availability_zone = "us-east-1a"
  }

  launch_specification {
    ami               = local.ami
    instance_type     = "m5.large"
    availability_zone = "us-east-1b"
  }
}
