#include "client/c/cuda_plugin.h"

#include <unistd.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "client/c/handles.h"
#include "framework/host/accelerator.h"
#include "runtime/device/device.h"

namespace opforge::c_api {
namespace {

// Returns why the last attempt found no GPU. The result is null before the first attempt.
std::shared_ptr<const std::string>& Absence() {
  static auto* const reason = new std::shared_ptr<const std::string>;
  return *reason;
}

bool OffersGpus(const host::Snapshot& loaded) {
  for (const auto& library : loaded.libraries) {
    for (const host::DeviceDef& def : library->devices) {
      if (def.type == "GPU") return true;
    }
  }
  return false;
}

Status Load() {
  const OF_Installation* installation = nullptr;
  OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_DescribeInstallation(&installation)));
  const std::string path = StrCat(View(installation->library_folder), "/libopforge_cuda.so");
  if (access(path.c_str(), F_OK) != 0) {
    return errors::NotFound("this OpForge was built without the CUDA Toolkit, and so has no ",
                            path);
  }
  host::Loader& loader = Process::Get().loader;
  std::shared_ptr<const host::Library> library;
  OPFORGE_RETURN_IF_ERROR(loader.Load(path, {}, &library));
  std::vector<host::Accelerator*> devices;
  const Status status = host::Accelerator::OpenAll(library->devices.at(0), &devices);
  if (!status.ok()) loader.Unload(*library).IgnoreError();
  return status;
}

const runtime::DeviceFactory::Registrar kRegistrar("CUDA", [](const host::Snapshot& loaded,
                                                              const runtime::DeviceName& /*task*/,
                                                              runtime::Devices* devices) {
  if (OffersGpus(loaded)) return;
  constexpr std::string_view kNotSought =
      "none was looked for. To use one, ask for it on a node before the session is made";
  const std::shared_ptr<const std::string> why = std::atomic_load(&Absence());
  devices->NoteAbsence("GPU", why != nullptr ? *why : kNotSought);
});

}  // namespace

void OfferCuda() {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (OffersGpus(*Process::Get().registry.snapshot())) return;
  if (const Status status = Load(); !status.ok())
    std::atomic_store(&Absence(), std::make_shared<const std::string>(status.message()));
}

void OfferCudaFor(const runtime::Graph& graph) {
  for (int64_t id = graph.num_nodes(); id-- > 0;) {
    runtime::DeviceName wanted;
    runtime::DeviceName::Parse(graph.node(id)->device, &wanted).IgnoreError();
    if (wanted.type == "GPU") return OfferCuda();
  }
}

}  // namespace opforge::c_api
