resource "aws_spot_instance_request" "single_minimal" {
  ami           = local.ami
  instance_type = "m5.large"
}
