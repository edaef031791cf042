# An autoscaled web tier behind a load balancer. docs/tutorial.md moves it to spotkeeper.
resource "aws_spot_fleet_request" "web" {
  iam_fleet_role                = "arn:aws:iam::111122223333:role/spot-fleet"
  target_capacity               = 4
  allocation_strategy           = "diversified"
  target_group_arns             = ["arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef"]
  terminate_instances_on_delete = true

  dynamic "launch_specification" {
    for_each = ["m5.large", "m6i.large"]
    content {
      ami           = "ami-0a1b2c3d4e5f60718"
      instance_type = launch_specification.value
      subnet_id     = "subnet-0123456789abcde0a"
    }
  }
}

resource "aws_appautoscaling_target" "web" {
  service_namespace  = "ec2"
  scalable_dimension = "ec2:spot-fleet-request:TargetCapacity"
  resource_id        = "spot-fleet-request/${aws_spot_fleet_request.web.id}"
  min_capacity       = 4
  max_capacity       = 12
}

resource "aws_appautoscaling_policy" "cpu" {
  name               = "cpu"
  policy_type        = "TargetTrackingScaling"
  service_namespace  = aws_appautoscaling_target.web.service_namespace
  scalable_dimension = aws_appautoscaling_target.web.scalable_dimension
  resource_id        = aws_appautoscaling_target.web.resource_id

  target_tracking_scaling_policy_configuration {
    target_value       = 50
    scale_in_cooldown  = 300
    scale_out_cooldown = 60

    predefined_metric_specification {
      predefined_metric_type = "EC2SpotFleetRequestAverageCPUUtilization"
    }
  }
}
