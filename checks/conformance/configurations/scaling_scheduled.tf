resource "aws_spot_fleet_request" "scaling_scheduled" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
  }
}

resource "aws_appautoscaling_target" "scheduled" {
  service_namespace  = "ec2"
  scalable_dimension = "ec2:spot-fleet-request:TargetCapacity"
  resource_id        = "spot-fleet-request/${aws_spot_fleet_request.scaling_scheduled.id}"
  min_capacity       = 1
  max_capacity       = 4
}

# But for half an hour each leap day, the entry in force has the bounds of the target, so the date does not matter.
resource "aws_appautoscaling_scheduled_action" "leap_day" {
  name               = "leap-day"
  service_namespace  = "ec2"
  scalable_dimension = "ec2:spot-fleet-request:TargetCapacity"
  resource_id        = aws_appautoscaling_target.scheduled.resource_id
  schedule           = "cron(0 8 29 2 ? *)"
  timezone           = "Asia/Kolkata"

  scalable_target_action {
    max_capacity = 9
  }
}

resource "aws_appautoscaling_scheduled_action" "daily" {
  name               = "daily"
  service_namespace  = "ec2"
  scalable_dimension = "ec2:spot-fleet-request:TargetCapacity"
  resource_id        = aws_appautoscaling_target.scheduled.resource_id
  schedule           = "cron(0 3 ? * 1-7 *)"

  scalable_target_action {
    min_capacity = 1
    max_capacity = 4
  }
}

resource "aws_appautoscaling_scheduled_action" "weekdays" {
  name               = "weekdays"
  service_namespace  = "ec2"
  scalable_dimension = "ec2:spot-fleet-request:TargetCapacity"
  resource_id        = aws_appautoscaling_target.scheduled.resource_id
  schedule           = "cron(30 18 ? * 2-6 *)"
  timezone           = "America/New_York"

  scalable_target_action {
    min_capacity = 1
    max_capacity = 4
  }
}
