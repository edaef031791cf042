resource "aws_spot_fleet_request" "autoscaled" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
  }

  lifecycle {
    ignore_changes = [target_capacity]
  }
}
