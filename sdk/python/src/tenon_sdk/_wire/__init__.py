"""gRPC and protobuf. Only serving and testing import it, so that "describe" starts quickly."""
