#include "client/c/handles.h"
#include "framework/host/registry/standard.h"

using namespace opforge;
using namespace opforge::c_api;

namespace {

// Gives a handle on what `load` loads.
template <typename Load>
OF_Status* NewLibrary(OF_Library** handle, Load load) {
  return Guard([&] {
    Required(handle, "library") = nullptr;
    std::shared_ptr<const host::Library> library;
    std::unique_ptr<OF_Library> made;
    const auto make = [&](const auto& loaded) { made = std::make_unique<OF_Library>(loaded); };
    OPFORGE_RETURN_IF_ERROR(load(Process::Get().loader, host::Recipient(&library, make)));
    *handle = made.release();
    return OkStatus();
  });
}

const host::Library& Replaceable(const OF_Library* handle) {
  if (Required(handle, "library").library == Process::Get().standard) {
    throw Error(errors::InvalidArgument("the standard ops cannot be unloaded or reloaded"));
  }
  return *handle->library;
}

}  // namespace

OF_Status* OF_LoadLibrary(OF_String path, const OF_LoadOptions* options, OF_Library** library) {
  return NewLibrary(library, [&](host::Loader& loader, const host::Recipient& to) {
    const OF_LoadOptions given = Whole(options);
    return loader.Load(View(path), {std::string(View(given.prefix)), given.lazy_binding != 0}, to);
  });
}

OF_Status* OF_LoadManifest(const OF_Manifest* manifest, OF_String name, OF_Library** library) {
  return NewLibrary(library, [&](host::Loader& loader, const host::Recipient& to) {
    if (View(name) == host::kStandardPath || StrCat("<", View(name), ">") == host::kStandardPath)
      return errors::InvalidArgument("the name '", View(name), "' is taken: choose another");
    return loader.LoadManifest(&Required(manifest, "manifest"), View(name), to);
  });
}

OF_Status* OF_ReloadLibrary(const OF_Library* library, OF_String path, OF_Library** reloaded) {
  return NewLibrary(reloaded, [&](host::Loader& loader, const host::Recipient& to) {
    return loader.Reload(Replaceable(library), View(path), to);
  });
}

OF_Status* OF_UnloadLibrary(const OF_Library* library) {
  return Guard([&] { return Process::Get().loader.Unload(Replaceable(library)); });
}

OF_Status* OF_StandardLibrary(OF_Library** library) {
  return Guard([&] {
    Required(library, "library") = nullptr;
    *library = new OF_Library(Process::Get().standard);
    return OkStatus();
  });
}

void OF_DeleteLibrary(OF_Library* library) { delete library; }

OF_Status* OF_RegistryGeneration(const uint64_t** generation) {
  return Guard([&] {
    Required(generation, "generation") = Process::Get().registry.generation();
    return OkStatus();
  });
}

OF_Status* OF_FindOp(OF_String name, OF_Op** op) {
  return Guard([&] {
    Required(op, "op") = nullptr;
    std::shared_ptr<const host::Op> found;
    OPFORGE_RETURN_IF_ERROR(Process::Get().registry.snapshot()->Find(View(name), &found));
    *op = new OF_Op(std::move(found));
    return OkStatus();
  });
}

uint64_t OF_OpGeneration(const OF_Op* op) { return op == nullptr ? 0 : op->op->generation; }

void OF_DeleteOp(OF_Op* op) { delete op; }

const OF_LibraryInfo* OF_DescribeLibrary(const OF_Library* library) {
  return library == nullptr ? nullptr : library->description.info;
}

const OF_OpInfo* OF_DescribeOp(const OF_Op* op) {
  return op == nullptr ? nullptr : op->description.info;
}

OF_Status* OF_LibraryContent(const OF_Library* library, OF_String* content) {
  return Guard([&] {
    std::string_view bytes;
    OPFORGE_RETURN_IF_ERROR(
        Process::Get().loader.Content(*Required(library, "library").library, &bytes));
    Required(content, "content") = ToAbi(bytes);
    return OkStatus();
  });
}
