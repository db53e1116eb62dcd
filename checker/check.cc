#include "checker/check.h"

#include "checker/shrink.h"

namespace opforge::check {
namespace {

OpReport ReportOn(const Subject& subject, const Trials& trials) {
  const auto result = trials.valid_cases() == 0 ? OpReport::kNotChecked : OpReport::kPassed;
  OpReport report = {&subject, result, trials.cases(), trials.valid_cases(), trials.compared(),
                     {},       {}};
  report.notes.assign(trials.notes().begin(), trials.notes().end());
  if (subject.is_placeholder())
    report.notes.push_back("Its valid cases were fed: its kernel only refuses a run with no feed.");
  return report;
}

bool IsIgnored(Kind kind, const Subject& subject, const Options& options) {
  return options.ignored.count(NameOf(kind)) != 0 ||
         options.ignored.count(StrCat(subject.name(), ":", NameOf(kind))) != 0;
}

// Leaves a note of each that is ignored, and gives the others.
std::vector<Sighting> Heeded(const std::vector<Sighting>& sightings, const Options& options,
                             OpReport* report) {
  std::vector<Sighting> heeded;
  for (const Sighting& sighting : sightings) {
    const Problem& problem = sighting.problem;
    if (IsIgnored(problem.kind, *report->subject, options)) {
      report->notes.push_back(StrCat("Ignored: ", NameOf(problem.kind), ": ", problem.message));
    } else {
      heeded.push_back(sighting);
    }
  }
  return heeded;
}

void AddFinding(const Sighting& sighting, bool shows_alone, OpReport* report) {
  report->findings.push_back({sighting, shows_alone});
  report->result = OpReport::kFailed;
}

void NoteGaps(const CampaignResult& campaign, const Options& options, OpReport* report) {
  const Subject& subject = *report->subject;
  const auto note_gap = [report](const auto&... words) {
    report->notes.push_back(StrCat(words...));
    if (report->result == OpReport::kPassed) report->result = OpReport::kPartlyChecked;
  };
  if (subject.variants.empty()) return note_gap("It has no kernel.");
  if (campaign.trials.is_exhausted()) note_gap("It stopped early, after many crashes or hangs.");
  bool has_device = false;
  for (const auto& [device, served] : subject.devices) {
    const bool is_present = device == kCpu || report->compared.count(device) != 0;
    has_device |= is_present;
    if (!is_present)
      note_gap("Its ", device, " kernels were not checked: no ", device, " ran one.");
  }
  if (!has_device) return;
  if (report->valid_cases == 0) {
    note_gap("No valid input was found. Give one with --examples.");
  } else if (!campaign.gaps.empty()) {
    note_gap("No valid input was found for ", StrJoin(campaign.gaps, ", "), ".");
  }
  if (!campaign.last_refusal.empty()) note_gap("The search ended at: ", campaign.last_refusal);
  if (report->valid_cases != 0 && subject.has_gradient && subject.takes_floats() &&
      report->compared.count("gradient") == 0 &&
      !IsIgnored(Kind::kWrongGradient, subject, options)) {
    note_gap("Its gradient was not compared: ",
             subject.info().is_stateful ? "the op is stateful"
                                        : "no case suited it and finite differences",
             ". To accept that, use --ignore ", subject.name(), ":", NameOf(Kind::kWrongGradient),
             ".");
  }
}

}  // namespace

OpReport CheckOp(const Subjects& subjects, const Subject& subject, const Options& options) {
  const CampaignResult campaign = RunCampaign(subjects, subject, options);
  OpReport report = ReportOn(subject, campaign.trials);
  NoteGaps(campaign, options, &report);
  const std::vector<Sighting> sightings = Heeded(campaign.trials.sightings(), options, &report);
  for (const Sighting& sighting : sightings) {
    if (const std::optional<Sighting> small = Shrink({options.timeout}, sighting))
      AddFinding(*small, /*shows_alone=*/true, &report);
  }
  // A damaged heap fails in many ways, all of them after the fact. One of those is enough, and none
  // is needed beside a finding that can be reproduced.
  if (report.findings.empty() && !sightings.empty())
    AddFinding(sightings[0], /*shows_alone=*/false, &report);
  for (const Sighting& sighting : Heeded(campaign.refused_examples, options, &report))
    AddFinding(sighting, /*shows_alone=*/true, &report);
  return report;
}

OpReport CheckCase(const Case& call, const Options& options) {
  Trials trials({options.timeout, kAmpleMemory, /*shows_output=*/true});
  const Verdict verdict = trials.Run({call}, Depth::kFull)[0];
  OpReport report = ReportOn(*call.subject, trials);
  if (!verdict.refusal.empty())
    report.notes.push_back(StrCat("It refuses the case: ", verdict.refusal));
  if (verdict.is_too_slow) report.notes.push_back("The case takes too long. Raise --timeout.");
  for (const Sighting& sighting : Heeded(trials.sightings(), options, &report))
    AddFinding(sighting, /*shows_alone=*/true, &report);
  return report;
}

}  // namespace opforge::check
