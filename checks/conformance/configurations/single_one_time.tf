resource "aws_spot_instance_request" "single_one_time" {
  ami               = local.ami
  instance_type     = "m5.large"
  spot_type         = "one-time"
  spot_price        = "0.090"
  availability_zone = "us-east-1b"
  placement_group   = "close-together"
  valid_from        = "2090-01-01T00:00:00Z"
  valid_until       = "2090-02-01T00:00:00Z"
  user_data_base64  = base64encode("#!/bin/sh\necho single\n")

  lifecycle {
    ignore_changes = [tags]
  }
}
