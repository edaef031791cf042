resource "aws_spot_fleet_request" "scaling_tracked" {
  iam_fleet_role    = local.role
  target_capacity   = 2
  target_group_arns = ["arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/shop/0123456789abcdef"]

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
    subnet_id     = local.subnets.a
  }
}

resource "aws_appautoscaling_target" "tracked" {
  service_namespace  = "ec2"
  scalable_dimension = "ec2:spot-fleet-request:TargetCapacity"
  resource_id        = "spot-fleet-request/${aws_spot_fleet_request.scaling_tracked.id}"
  min_capacity       = 2
  max_capacity       = 8
}

resource "aws_appautoscaling_policy" "cpu" {
  name               = "cpu"
  policy_type        = "TargetTrackingScaling"
  service_namespace  = aws_appautoscaling_target.tracked.service_namespace
  scalable_dimension = aws_appautoscaling_target.tracked.scalable_dimension
  resource_id        = aws_appautoscaling_target.tracked.resource_id

  target_tracking_scaling_policy_configuration {
    target_value = 62.5

    predefined_metric_specification {
      predefined_metric_type = "EC2SpotFleetRequestAverageCPUUtilization"
    }
  }
}

resource "aws_appautoscaling_policy" "requests" {
  name               = "requests"
  policy_type        = "TargetTrackingScaling"
  service_namespace  = "ec2"
  scalable_dimension = "ec2:spot-fleet-request:TargetCapacity"
  resource_id        = aws_appautoscaling_target.tracked.resource_id

  target_tracking_scaling_policy_configuration {
    target_value       = 1000
    disable_scale_in   = true
    scale_in_cooldown  = 300
    scale_out_cooldown = 60

    predefined_metric_specification {
      predefined_metric_type = "ALBRequestCountPerTarget"
      resource_label         = "app/shop/fedcba9876543210/targetgroup/shop/0123456789abcdef"
    }
  }
}

resource "aws_appautoscaling_policy" "disk" {
  name               = "disk"
  policy_type        = "TargetTrackingScaling"
  service_namespace  = "ec2"
  scalable_dimension = "ec2:spot-fleet-request:TargetCapacity"
  resource_id        = aws_appautoscaling_target.tracked.resource_id

  target_tracking_scaling_policy_configuration {
    target_value = 5000000000

    customized_metric_specification {
      namespace   = "AWS/EC2Spot"
      metric_name = "DiskWriteBytes"
      statistic   = "Average"
      unit        = "Bytes"

      dimensions {
        name  = "FleetRequestId"
        value = aws_spot_fleet_request.scaling_tracked.id
      }
    }
  }
}

resource "aws_appautoscaling_policy" "backlog" {
  name               = "backlog"
  policy_type        = "TargetTrackingScaling"
  service_namespace  = "ec2"
  scalable_dimension = "ec2:spot-fleet-request:TargetCapacity"
  resource_id        = aws_appautoscaling_target.tracked.resource_id

  target_tracking_scaling_policy_configuration {
    target_value = 10

    customized_metric_specification {
      metrics {
        id          = "queued"
        return_data = false

        metric_stat {
          stat = "Sum"
          unit = "Count"

          metric {
            namespace   = "AWS/SQS"
            metric_name = "ApproximateNumberOfMessagesVisible"

            dimensions {
              name  = "QueueName"
              value = "orders"
            }
          }
        }
      }

      metrics {
        id          = "running"
        return_data = false

        metric_stat {
          stat = "Average"

          metric {
            namespace   = "AWS/EC2Spot"
            metric_name = "FulfilledCapacity"

            dimensions {
              name  = "FleetRequestId"
              value = aws_spot_fleet_request.scaling_tracked.id
            }
          }
        }
      }

      metrics {
        id         = "each"
        label      = "Messages for each instance"
        expression = "queued / running"
      }
    }
  }
}
