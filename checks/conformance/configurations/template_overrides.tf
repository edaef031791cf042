resource "aws_spot_fleet_request" "template_overrides" {
  iam_fleet_role      = local.role
  target_capacity     = 2
  allocation_strategy = "capacityOptimizedPrioritized"

  launch_template_config {
    launch_template_specification {
      id      = local.template
      version = "1"
    }

    overrides {
      instance_type = "m5.large"
      subnet_id     = local.subnets.a
      priority      = 0
    }

    overrides {
      instance_type     = "m5.xlarge"
      subnet_id         = local.subnets.b
      priority          = 1.5
      weighted_capacity = 2
      spot_price        = "0.20"
    }

    overrides {
      instance_type     = "c5.large"
      availability_zone = "us-east-1c"
      priority          = 2
    }
  }
}
