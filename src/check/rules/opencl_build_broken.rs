use super::clover_no_images::replacement_for_clover;
use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::OpenclBuildBroken,
    summary: "A device cannot compile clinfo's test kernel",
    explanation: "The device is listed, but building a trivial kernel for it failed. With Clover \
        the usual cause is a missing `-amdgcn-mesa-mesa3d.bc` file.\n\n\
        It is only a note when every GPU is also on a second platform, which the application may \
        use. Errors on optional properties are not this.",
    sources: &[
        "https://github.com/llvm/llvm-project/issues/68451",
        "https://github.com/lightvector/KataGo/issues/798",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    if context.complaint(BuildFailed).is_some() {
        let gpus = context.gpus_of(Tool::Clinfo);
        let has_alternative = gpus.clone().next().is_some()
            && gpus.clone().all(|gpu| gpu.words(key::OPENCL_PLATFORMS).count() > 1);
        let mut advice = "Read the build log in the output.".to_owned();
        let is_on_clover =
            |gpu: &Component| gpu.words(key::OPENCL_PLATFORMS).any(|name| name == "Clover");
        if let Some(gpu) = gpus.clone().find(is_on_clover) {
            advice += &format!(" If it is Clover's, leave Clover. {}", replacement_for_clover(gpu));
        }
        context.report(
            if has_alternative { Note } else { Warning },
            "an OpenCL device failed to build clinfo's test kernel",
            advice,
            [Clue::Complaint(BuildFailed)],
        );
    }
}
