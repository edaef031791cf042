resource "aws_spot_fleet_request" "scaling_stepped" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
  }
}

resource "aws_appautoscaling_target" "stepped" {
  service_namespace  = "ec2"
  scalable_dimension = "ec2:spot-fleet-request:TargetCapacity"
  resource_id        = "spot-fleet-request/${aws_spot_fleet_request.scaling_stepped.id}"
  min_capacity       = 2
  max_capacity       = 6
}

resource "aws_appautoscaling_policy" "up" {
  name               = "up"
  service_namespace  = "ec2"
  scalable_dimension = "ec2:spot-fleet-request:TargetCapacity"
  resource_id        = aws_appautoscaling_target.stepped.resource_id

  step_scaling_policy_configuration {
    adjustment_type          = "PercentChangeInCapacity"
    min_adjustment_magnitude = 2
    metric_aggregation_type  = "Maximum"
    cooldown                 = 120

    step_adjustment {
      metric_interval_lower_bound = 0
      metric_interval_upper_bound = 12.5
      scaling_adjustment          = 25
    }

    step_adjustment {
      metric_interval_lower_bound = 12.5
      scaling_adjustment          = 100
    }
  }
}

resource "aws_cloudwatch_metric_alarm" "busy" {
  alarm_name          = "busy"
  alarm_description   = "CPU of ${aws_spot_fleet_request.scaling_stepped.id}"
  namespace           = "AWS/EC2Spot"
  metric_name         = "CPUUtilization"
  dimensions          = { FleetRequestId = aws_spot_fleet_request.scaling_stepped.id }
  statistic           = "Average"
  unit                = "Percent"
  period              = 60
  evaluation_periods  = 3
  datapoints_to_alarm = 2
  comparison_operator = "GreaterThanOrEqualToThreshold"
  threshold           = 80
  treat_missing_data  = "notBreaching"
  alarm_actions       = [aws_appautoscaling_policy.up.arn]
}

resource "aws_appautoscaling_policy" "down" {
  name               = "down"
  service_namespace  = "ec2"
  scalable_dimension = "ec2:spot-fleet-request:TargetCapacity"
  resource_id        = aws_appautoscaling_target.stepped.resource_id

  step_scaling_policy_configuration {
    adjustment_type = "ExactCapacity"

    step_adjustment {
      metric_interval_upper_bound = 0
      scaling_adjustment          = 2
    }
  }
}

resource "aws_cloudwatch_metric_alarm" "idle" {
  alarm_name          = "idle"
  evaluation_periods  = 5
  comparison_operator = "LessThanOrEqualToThreshold"
  alarm_actions       = [aws_appautoscaling_policy.down.arn]

  metric_query {
    id          = "each"
    label       = "Messages for each instance"
    expression  = "queued / running"
    period      = 300
    return_data = true
  }

  metric_query {
    id         = "queued"
    account_id = "444455556666"

    metric {
      namespace   = "AWS/SQS"
      metric_name = "ApproximateNumberOfMessagesVisible"
      dimensions  = { QueueName = "orders" }
      stat        = "Sum"
      unit        = "Count"
      period      = 300
    }
  }

  metric_query {
    id = "running"

    metric {
      namespace   = "AWS/EC2Spot"
      metric_name = "FulfilledCapacity"
      dimensions  = { FleetRequestId = aws_spot_fleet_request.scaling_stepped.id }
      stat        = "Average"
      period      = 300
    }
  }
}

resource "aws_appautoscaling_policy" "slow" {
  name               = "slow"
  service_namespace  = "ec2"
  scalable_dimension = "ec2:spot-fleet-request:TargetCapacity"
  resource_id        = aws_appautoscaling_target.stepped.resource_id

  step_scaling_policy_configuration {
    adjustment_type = "ChangeInCapacity"
    cooldown        = 300

    step_adjustment {
      metric_interval_lower_bound = 0
      scaling_adjustment          = 1
    }
  }
}

resource "aws_cloudwatch_metric_alarm" "slow" {
  alarm_name                            = "slow"
  namespace                             = "Orders"
  metric_name                           = "Latency"
  extended_statistic                    = "p99"
  evaluate_low_sample_count_percentiles = "ignore"
  period                                = 60
  evaluation_periods                    = 1
  comparison_operator                   = "GreaterThanThreshold"
  threshold                             = 0.75
  alarm_actions                         = [aws_appautoscaling_policy.slow.arn]
}
