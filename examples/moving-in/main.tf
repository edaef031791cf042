variable "capacity" {
  default = 3
}

resource "aws_spot_fleet_request" "workers" {
  iam_fleet_role      = "arn:aws:iam::111122223333:role/spot-fleet"
  target_capacity     = var.capacity
  allocation_strategy = "diversified"

  tags = {
    Name = "workers"
  }

  launch_specification {
    ami           = "ami-0a1b2c3d4e5f60718"
    instance_type = "m5.large"
    subnet_id     = "subnet-0123456789abcde0a"
    user_data     = "#!/bin/sh\nsystemctl start worker\n"

    root_block_device {
      volume_size = 30
    }
  }
}
