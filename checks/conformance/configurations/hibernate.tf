resource "aws_spot_fleet_request" "hibernate" {
  iam_fleet_role                     = local.role
  target_capacity                    = 2
  instance_interruption_behaviour    = "hibernate"
  excess_capacity_termination_policy = "NoTermination"
  context                            = "reserved"

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
  }
}
