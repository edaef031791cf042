resource "aws_spot_fleet_request" "prices" {
  iam_fleet_role  = local.role
  target_capacity = 2
  spot_price      = "0.0500"

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
    spot_price    = "0.07"
  }

  launch_specification {
    ami           = local.ami
    instance_type = "c5.large"
  }
}
