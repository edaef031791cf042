resource "aws_spot_fleet_request" "stop_on_interruption" {
  iam_fleet_role                  = local.role
  target_capacity                 = 2
  instance_interruption_behaviour = "stop"
  replace_unhealthy_instances     = true

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
  }
}
