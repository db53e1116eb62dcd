// Servers, and the device setter.

#include "client/python/native/handles.h"

namespace opforge::python {
namespace {

struct ServerHandle {
  Owned<OF_Server, OF_DeleteServer> server;
};

void Start(ServerHandle* self, nb::handle cluster, nb::handle job, int32_t task, nb::handle tls,
           bool insecure, int32_t max_sessions, int64_t max_message_bytes, nb::handle transport) {
  const OF_ServerOptions options = {sizeof(options),  task,     TextOf(job),  TextOf(cluster),
                                    TextOf(tls),      insecure, max_sessions, max_message_bytes,
                                    TextOf(transport)};
  OF_Server* server = nullptr;
  CheckWithoutGil([&] { return OF_NewServer(&options, &server); });
  new (self) ServerHandle{Owned<OF_Server, OF_DeleteServer>(server)};
}

void Stop(ServerHandle& self) {
  OF_Server* server = self.server.release();
  CheckWithoutGil([&]() -> OF_Status* {
    OF_DeleteServer(server);
    return nullptr;
  });
}

void SetDeviceSetter(const GraphHandle& self, int32_t ps_tasks, nb::handle ps_job,
                     nb::handle worker_job) {
  Check(OF_SetDeviceSetter(self.graph.get(), ps_tasks, TextOf(ps_job), TextOf(worker_job)));
}

nb::str MergeDevices(nb::handle outer, nb::handle inner) {
  const auto receive = [](void* user, OF_String name) {
    *static_cast<std::string*>(user) = View(name);
  };
  std::string merged;
  Check(OF_MergeDeviceNames(TextOf(outer), TextOf(inner), receive, &merged));
  return ToStr(ToAbi(merged));
}

}  // namespace

OPFORGE_BINDING(Cluster, m) {
  nb::class_<ServerHandle>(m, "Server")
      .def("__init__", Start)
      .def("stop", Stop)
      .def("target",
           [](const ServerHandle& self) { return ToStr(OF_ServerTarget(self.server.get())); });
  m.def("set_device_setter", SetDeviceSetter);
  m.def("merge_devices", MergeDevices);
}

}  // namespace opforge::python
