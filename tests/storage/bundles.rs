//! Compressed files, archives and support bundles.

use crate::fixtures::{CLINFO, MEMBER_TIME, gzip, rocminfo, tar, uuid, xz, zip, zstd};
use crate::support::{Workspace, corpus};

fn members() -> [(&'static str, String); 2] {
    [("n1/rocminfo.txt", rocminfo(1)), ("n2.txt", rocminfo(2))]
}

fn archives() -> [(&'static str, Vec<u8>); 6] {
    let plain = tar(&members());
    [
        ("d.tar.gz", gzip(&plain)),
        ("d.tgz", gzip(&plain)),
        ("d.tar.zst", zstd(&plain)),
        ("d.zip", zip(&members())),
        ("known-by-content", gzip(&plain)),
        ("d.tar", plain),
    ]
}

#[test]
fn compressed_files_are_read() {
    let workspace = Workspace::new();
    let text = rocminfo(3);
    let (start, end) = text.split_at(500);
    workspace.write("d/n1.txt.gz", gzip(rocminfo(1)));
    workspace.write("d/n2.zst", zstd(rocminfo(2)));
    workspace.write("d/n3.gz", [gzip(start), gzip(end)].concat());
    // A browser may unpack a download and keep its name.
    workspace.write("d/n4.gz", rocminfo(4));
    workspace.ingest(&["d", "--strict"]);
    workspace.pipe(gzip(rocminfo(5)), &["ingest", "-", "--host", "n5"]).exits(0);
    let expected = [1, 2, 3, 4, 5].map(|serial| format!("n{serial} {}", uuid(serial)));
    assert_eq!(workspace.rows("SELECT host, uuid FROM gpus ORDER BY 1"), expected);
}

#[test]
fn archives_are_read_in_place_from_a_file_or_a_pipe() {
    for (name, bytes) in archives() {
        for source in [name, "-"] {
            let workspace = Workspace::new();
            workspace.write(name, &bytes);
            workspace.pipe(&bytes, &["ingest", "--strict", source]).exits(0);
            assert_eq!(
                workspace.rows("SELECT host, source, at, status FROM dumps ORDER BY 1"),
                [
                    format!("n1 {source}!/n1/rocminfo.txt {MEMBER_TIME} complete"),
                    format!("n2 {source}!/n2.txt {MEMBER_TIME} complete")
                ]
            );
            assert_eq!(workspace.shell("ls -A | wc -l").stdout.trim(), "2");
        }
    }
}

#[test]
fn an_archive_names_its_host_as_a_folder_would() {
    let workspace = Workspace::new();
    workspace.write("d/n1.tar.gz", gzip(tar(&[("rocminfo.txt", rocminfo(1))])));
    workspace.write("d/site.zip", zip(&[("n2.txt", rocminfo(2))]));
    workspace.write("n3.zip", zip(&[("rocminfo.txt", rocminfo(3))]));
    workspace.ingest(&["d", "n3.zip"]);
    assert_eq!(workspace.hosts(), ["n1", "n3", "site/n2"]);
}

#[test]
fn a_compressed_member_is_read_and_a_nested_archive_is_skipped() {
    let inside = [
        ("a.tar.gz", gzip(tar(&members()))),
        ("b.zip", zip(&members())),
        ("n7.txt.gz", gzip(rocminfo(7))),
    ];
    for bytes in [tar(&inside), zip(&inside)] {
        let workspace = Workspace::new();
        workspace.write("outer", bytes);
        let ran = workspace.run(&["ingest", "outer"]).exits(0);
        ran.says("outer!/a.tar.gz: an archive inside").says("outer!/b.zip: an archive inside");
        assert_eq!(workspace.hosts(), ["n7"]);
    }
}

#[test]
fn a_corrupt_archive_is_named_and_the_rest_is_stored() {
    let mut cases = Vec::new();
    for (name, bytes) in archives() {
        cases.push((name, bytes[..bytes.len() / 2].to_vec()));
    }
    let mut wrong_checksum = gzip(rocminfo(1));
    *wrong_checksum.iter_mut().nth_back(5).unwrap() ^= 1;
    cases.extend([
        ("n1.gz", wrong_checksum),
        ("n1.zst", zstd(rocminfo(1))[..100].to_vec()),
        ("d.zip", vec![0; 2000]),
        ("d.tar.gz", gzip([0xff, 0, 1].repeat(900))),
        ("d.tar.gz", b"<html>Not Found</html>\n".to_vec()),
    ]);
    for (name, bytes) in cases {
        let workspace = Workspace::new();
        workspace.write(name, bytes);
        workspace.write("n9.txt", rocminfo(9));
        workspace
            .run(&["ingest", name, "n9.txt"])
            .exits(2)
            .says(&format!("error: {name}: corrupt"));
        assert!(workspace.hosts().contains(&"n9".to_owned()), "{name}");
        assert_eq!(workspace.rows("SELECT DISTINCT status FROM dumps"), ["complete"], "{name}");
    }
}

#[test]
fn a_member_name_of_megabytes_is_not_held_in_memory() {
    let workspace = Workspace::new();
    workspace.write("d.tar.zst", zstd(tar(&[("n".repeat(8 << 20), rocminfo(1))])));
    workspace.run(&["ingest", "d.tar.zst"]).exits(2).says("d.tar.zst: corrupt tar archive");
}

#[test]
fn bzip2_and_documents_are_skipped_with_a_reason() {
    let workspace = Workspace::new();
    workspace.write("d/a.bz2", b"BZh91AY&SY");
    workspace
        .write("d/b.rtf", format!("{{\\rtf1\\ansi\n{}}}", rocminfo(2).replace('\n', "\\par\n")));
    workspace.write("d/c.docx", zip(&[("word/document.xml", rocminfo(3))]));
    workspace.write("d/n1.txt", rocminfo(1));
    let ran = workspace.run(&["ingest", "d"]).exits(0).says("a.bz2: compressed with bzip2");
    ran.says("b.rtf: an RTF document").says("c.docx: a word processor's document");
    assert_eq!(workspace.hosts(), ["n1"]);
}

#[test]
fn a_gzip_may_have_several_members_and_padding() {
    let text = rocminfo(1);
    let (head, tail) = text.split_at(200);
    let workspace = Workspace::new();
    workspace.write("d/n1.gz", [gzip(head), gzip(tail), vec![0; 10_000]].concat());
    workspace.write("d/n2.gz", [gzip(&text), b"\0\0 and then some rubbish".to_vec()].concat());
    workspace.run(&["ingest", "d"]).exits(2).says("n2.gz: corrupt gzip data");
    assert_eq!(workspace.rows("SELECT host, status FROM hosts"), ["n1 complete"]);
}

#[test]
fn a_saved_mail_is_decoded() {
    let body = rocminfo(1).replace('=', "=3D").replace("gfx90a", "gfx=\n90a");
    let part = format!("Content-Transfer-Encoding: quoted-printable\n\n{body}");
    // `Platform #0: AMD` and its device, gfx1030.
    let attachment = "Content-Disposition: attachment; filename=other.txt\n\
        Content-Transfer-Encoding: base64\n\n\
        UGxhdGZvcm0gIzA6IEFNRAogYC0tIERldmljZSAjMDogZ2Z4MTAzMAo=\n";
    let header = "Subject: No GPU\nContent-Type: multipart/mixed; boundary=b\n";
    let workspace = Workspace::new();
    workspace.write("d/t1", &part);
    workspace.write("d/t2", format!("{header}\n--b\n{part}--b\n{attachment}--b--\n"));
    workspace.write("d/t3", format!("She wrote\n\n{part}"));
    workspace.run(&["ingest", "d"]).exits(0);
    let gpus = workspace.rows("SELECT host, isa FROM gpus ORDER BY host, isa");
    assert_eq!(gpus, ["t1 gfx90a", "t2 gfx1030", "t2 gfx90a", "t3 gfx90a"]);
}

fn mail(body: &str, attachment: &str) -> String {
    format!(
        "From: ann@example.org\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n{body}\n--b\n\
         Content-Disposition: attachment; filename=output.txt\n\
         Content-Transfer-Encoding: quoted-printable\n\n{}\n--b--\n",
        attachment.replace('=', "=3D")
    )
}

fn forwarded(mail: &str, times: usize) -> String {
    "From: bob@example.org\nContent-Type: message/rfc822\n\n".repeat(times) + mail
}

#[test]
fn a_mails_body_and_attachment_are_one_ticket_also_when_forwarded() {
    let lost = "[ 5.1] amdgpu 0000:0c:00.0: amdgpu: device lost from bus!";
    let workspace = Workspace::new();
    workspace.write("d/t1.eml", mail(lost, &rocminfo(1)));
    workspace.write("d/t2.eml", forwarded(&mail(lost, &rocminfo(2)), 3));
    workspace.ingest(&["d"]);
    assert_eq!(
        workspace.rows("SELECT host, isa FROM gpus ORDER BY 1"),
        ["t1.eml gfx90a", "t2.eml gfx90a"]
    );
    for ticket in ["t1.eml", "t2.eml"] {
        workspace.run(&["check", ticket]).exits(1).prints("gpu-hardware-error");
    }
}

#[test]
fn every_mail_of_a_mailbox_is_read() {
    let envelope = "From ann@example.org Thu Jan  1 00:00:00 2026\n";
    let mails = [1, 2].map(|number| format!("{envelope}{}\n", mail("Here.", &rocminfo(number))));
    let workspace = Workspace::new();
    workspace.write("d/inbox.mbox", mails.concat());
    workspace.ingest(&["d"]);
    assert_eq!(
        workspace.rows("SELECT host FROM gpus ORDER BY 1"),
        ["inbox.mbox", "inbox.mbox/mail-2"]
    );
}

#[test]
fn mails_nested_past_the_limit_are_refused_and_the_rest_is_stored() {
    let workspace = Workspace::new();
    workspace.write("d/loop.eml", forwarded("Subject: x\n\nhi\n", 50_000));
    workspace.write("d/n1.txt", rocminfo(1));
    workspace.run(&["ingest", "d"]).exits(2).says("deeper than the limit of 16");
    assert_eq!(workspace.rows("SELECT host FROM gpus"), ["n1"]);
}

#[test]
fn the_words_of_a_transfer_encoding_make_no_mail() {
    let words = "Content-Transfer-Encoding: quoted-printable\n";
    let workspace = Workspace::new();
    workspace.write("d/n1.txt", format!("curl said\n{words}\n{}", rocminfo(1)));
    workspace.write("d/n2.txt", format!("{}{words}\nBye\n", rocminfo(2)));
    workspace.ingest(&["d"]);
    assert_eq!(
        workspace.rows("SELECT host, status FROM dumps ORDER BY 1"),
        ["n1 complete", "n2 complete"]
    );
}

fn dumps_in_bundles(files: &[(&str, Vec<u8>)], flags: &[&str]) -> Vec<String> {
    let workspace = Workspace::new();
    for (name, bytes) in files {
        workspace.write(format!("bundles/{name}"), bytes);
    }
    workspace.ingest(&[&["bundles"], flags].concat());
    workspace.rows("SELECT DISTINCT host, tool, status, gpu_count FROM dumps ORDER BY 1, 2")
}

fn both_tools() -> [String; 2] {
    ["rocminfo", "clinfo"].map(|tool| corpus(&format!("apu-lab/{tool}.txt")))
}

#[test]
fn a_techsupport_log_holds_both_dumps() {
    let [rocminfo, clinfo] = both_tools();
    let section =
        |name: &str, body: &str| format!("===== Section: {name:<24}===============\n{body}");
    let log = [
        section("OS Distribution", "Linux gpu-7 6.8.0 x86_64\nNAME=\"Ubuntu\"\n"),
        section("rocminfo", &rocminfo),
        section("clinfo", &clinfo),
        section("Environment", "PATH=/opt/rocm/bin:/usr/bin\n"),
    ];
    let name = "gpu-7.example.org.26-03-01-14-30-05.rocm_techsupport.log";
    assert_eq!(
        dumps_in_bundles(&[(name, log.concat().into())], &[]),
        ["gpu-7.example.org clinfo complete 1", "gpu-7.example.org rocminfo complete 1"]
    );
}

#[test]
fn a_node_scraper_log_holds_both_dumps() {
    let ([rocminfo, clinfo], rule) = (both_tools(), "=".repeat(80));
    let log = format!(
        "{rule}\nROCMNFO OUTPUT\n{rule}\n{rocminfo}\n{rule}\nCLINFO OUTPUT\n{rule}\n{clinfo}"
    );
    let name = "scraper_logs_gpu_7_2026_03_01-02_30_05_PM/rocm_plugin/rocm_collector/rocminfo.log";
    assert_eq!(
        dumps_in_bundles(&[(name, log.into())], &[]),
        ["gpu-7 clinfo complete 1", "gpu-7 rocminfo complete 1"]
    );
}

#[test]
fn a_sosreport_is_named_by_its_top_folder() {
    let report = |host: &str| {
        let top = format!("sosreport-{host}-2026-03-01-kqzwfxa");
        let clinfo = (format!("{top}/sos_commands/opencl/clinfo"), CLINFO);
        xz(tar(&[(format!("{top}/uname"), "Linux\n"), clinfo]))
    };
    let files = [("case-1.tar.xz", report("gpu-7")), ("case-2.tar.xz", report("gpu-8-04123456"))];
    let dumps = dumps_in_bundles(&files, &[]);
    let hosts: Vec<_> = dumps.iter().map(|dump| dump.rsplit_once(' ').unwrap().0).collect();
    assert_eq!(hosts, ["gpu-7 clinfo complete", "gpu-8 clinfo complete"]);
}

#[test]
fn a_phoronix_result_has_a_host_for_each_run() {
    let [rocminfo, clinfo] = both_tools();
    let files = [
        ("result-a/system-logs/Ryzen 5600G/rocminfo", rocminfo.clone().into()),
        ("result-a/system-logs/Ryzen 5600G/clinfo", clinfo.into()),
        ("result-b/system-logs.zip", zip(&[("tuned/rocminfo", &rocminfo)])),
        ("result-c/system-logs.zip", zip(&[("system-logs/stock/rocminfo", &rocminfo)])),
    ];
    let pattern = "system-logs.*/([^/]+)/[^/]+$";
    assert!(include_str!("../../docs/collecting.md").contains(pattern));
    assert_eq!(
        dumps_in_bundles(&files, &["--host-pattern", pattern]),
        [
            "Ryzen 5600G clinfo complete 1",
            "Ryzen 5600G rocminfo complete 1",
            "stock rocminfo complete 1",
            "tuned rocminfo complete 1"
        ]
    );
}
