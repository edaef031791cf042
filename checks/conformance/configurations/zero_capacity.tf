resource "aws_spot_fleet_request" "zero_capacity" {
  iam_fleet_role  = local.role
  target_capacity = 0

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
  }
}
