resource "aws_spot_fleet_request" "one_time" {
  iam_fleet_role  = local.role
  target_capacity = 2
  fleet_type      = "request"

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
  }
}
