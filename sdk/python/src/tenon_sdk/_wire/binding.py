from __future__ import annotations

import grpc

from .. import binding
from .._proto import binding_pb2 as pb
from .calls import Service
from .convert import decode, encode

CONTRACT = pb.DESCRIPTOR.services_by_name["BindingService"]


class Server(Service):
    implementation: binding.Reader

    def Read(self, request: pb.ReadRequest, context: grpc.ServicerContext) -> pb.ReadResponse:
        try:
            read = self.implementation.read(self.call(context), decode(binding.Source, request))
        except binding.Fault as fault:
            return pb.ReadResponse(fault=encode(pb.Fault, fault, binding.Fault))
        return pb.ReadResponse(context=encode(pb.Context, read, binding.Context))
