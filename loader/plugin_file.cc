#include "loader/plugin_file.h"

#include <algorithm>
#include <utility>

#include "loader/renamed_dependencies.h"
#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

constexpr size_t kMaxImages = 16;

bool NeedsMore(CpuFeatures a, CpuFeatures b) {
  return std::pair(a.LevelNeeded(), a.Names().size()) >
         std::pair(b.LevelNeeded(), b.Names().size());
}

std::string LevelName(CpuFeatures needs) {
  const CpuLevel level = needs.LevelNeeded();
  return StrCat(NameOf(level), CpuFeatures(level).Includes(needs) ? "" : "+");
}

}  // namespace

Status PluginFile::AddImage(std::string_view bytes) {
  Part& image = images_.emplace_back();
  image.bytes = bytes;
  OPFORGE_RETURN_IF_ERROR(ReadElf(bytes, &image.elf));
  if (image.elf.cpu_note) {
    image.needs = CpuFeatures::Parse(image.elf.cpu_note->features);
    image.level = LevelName(image.needs);
  }
  return CheckIsPlugin(image.elf);
}

Status PluginFile::Read(std::string_view bytes) {
  OPFORGE_RETURN_IF_ERROR(AddImage(bytes));
  const std::vector<std::string_view> others = whole().other_images;
  const auto damaged = [](const auto&... fault) {
    return errors::InvalidArgument("it is damaged: ", fault..., ". Build it or copy it again.");
  };
  if (others.size() >= kMaxImages) return damaged("it has more than ", kMaxImages, " images");
  for (const std::string_view other : others) {
    if (!AddImage(other).ok() || !images_.back().elf.cpu_note) {
      return damaged("its code for one of the CPU levels is not a plugin");
    }
  }
  return OkStatus();
}

Status PluginFile::ChooseImage() {
  CpuFeatures allowed;
  if (whole().cpu_note) OPFORGE_RETURN_IF_ERROR(AllowedCpuFeatures(&allowed));
  for (Part& image : images_) {
    if (allowed.Includes(image.needs) && (!chosen_ || NeedsMore(image.needs, chosen_->needs))) {
      chosen_ = &image;
    }
  }
  if (chosen_ == nullptr) return ExplainRefusal(allowed);
  renamed_ = WithRenamedDependencies(chosen_->bytes, chosen_->elf, whole());
  if (renamed_.empty()) return OkStatus();
  chosen_->bytes = renamed_;
  return ReadElf(renamed_, &chosen_->elf);
}

Status PluginFile::ExplainRefusal(CpuFeatures allowed) const {
  const Part& least =
      *std::min_element(images_.begin(), images_.end(),
                        [](const Part& a, const Part& b) { return NeedsMore(b.needs, a.needs); });
  const CpuFeatures cpu = CpuFeatures::OfThisCpu();
  const std::string obstacle =
      cpu.Includes(least.needs)
          ? StrCat(kCpuCeilingVariable, " allows only ", NameOf(allowed.LevelOffered()),
                   ". Unset that variable, or rebuild")
          : StrCat("this CPU is of level ", NameOf(cpu.LevelOffered()), " and lacks ",
                   StrJoin(least.needs.Without(cpu).Names(), ", "), ". Rebuild");
  return errors::FailedPrecondition("it needs a CPU of level ", least.level, ", but ", obstacle,
                                    " the plugin with --cpu all, and without -march or other -m ",
                                    "options.");
}

std::vector<std::string> PluginFile::Levels() const {
  std::vector<std::string> levels;
  for (const Part& image : images_) {
    if (!image.level.empty()) levels.push_back(image.level);
  }
  std::sort(levels.begin(), levels.end());
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  return levels;
}

}  // namespace opforge::host
