//! Where and how a script is run: twice at once, with few rights, behind a proxy, on another cluster.

use std::io::{Read, Write, copy};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::incidents::{image, installed, kill_an_upgrade, statuses};
use super::proof::{STOPPED, assert_plan_stops, changed, state, write_plan};
use super::with_both_helms;
use crate::harness::{Helm, Stage, tool};

with_both_helms!(a_rollback_is_made_once_and_undone_only_if_it_ran);

const UNDO: &str = "dash helm-forensics-backup.*/undo.sh";

/// A release with an edited setting and without its Service, and the plan for both.
fn edited() -> Stage {
    let stage = installed(Helm::V3);
    stage.sh(r#"k patch cm/shop-config -p '{"data":{"REGION":"<moon> \u0085\u007f 😀"}}'
        k create service clusterip other --tcp=80; k delete svc/shop"#);
    // kubectl cannot print those characters as YAML.
    stage.sh("k get deploy,svc,cm,secret -o json >dump.json");
    write_plan(&stage, "dump.json --rule drift --rule missing-object --max-risk disruptive");
    stage
}

#[test]
fn of_two_copies_at_once_only_one_writes() {
    let stage = edited();
    let broken = state(&stage);
    stage.sh("mkdir a b; for copy in a b; do (cd $copy; dash ../plan.sh >said 2>&1 || touch failed) & done; wait");
    let failed = stage.sh("ls */failed");
    assert_eq!(failed.lines().count(), 1, "{}", stage.sh("cat */said"));
    let (loser, winner) = if failed.starts_with('a') { ("a", "b") } else { ("b", "a") };
    let repaired = state(&stage);
    stage.run(&format!("cd {loser}; {UNDO}"));
    assert_eq!(changed(&repaired, &state(&stage)), [""; 0]);
    stage.sh(&format!("cd {winner}; {UNDO}"));
    assert_eq!(changed(&broken, &state(&stage)), [""; 0]);
}

fn a_rollback_is_made_once_and_undone_only_if_it_ran(helm: Helm) {
    let stage = installed(helm);
    kill_an_upgrade(&stage, &[]);
    stage.dump("dump");
    write_plan(&stage, "dump --rule operation-pending --remedy rollback --max-risk disruptive");
    let (broken, plan) = (state(&stage), format!("{STOPPED} dash plan.sh"));

    stage.intercept("helm", "case $1 in rollback) echo 'cluster unreachable' >&2; exit 1 ;; esac");
    assert!(stage.fails(&plan).contains("Not done: 1. Roll"));
    stage.intercept("helm", "");
    stage.sh(&format!("{UNDO}; rm -r helm-forensics-backup.*"));
    assert_eq!(changed(&broken, &state(&stage)), [""; 0]);

    stage.intercept("helm", "case $1 in rollback) ! mkdir other || (cd other; dash ../plan.sh 2>said) ;; esac");
    stage.sh(&plan);
    stage.intercept("helm", "");
    assert!(stage.read("other/said").contains("Nothing was changed.") && statuses(&stage).len() == 3);

    stage.sh("k set image deploy/shop app=registry.example.com/shop:later");
    assert!(stage.fails(UNDO).contains("would overwrite") && image(&stage).ends_with(":later"));
}

#[test]
fn a_plan_asks_for_all_its_rights_first() {
    let stage = edited();
    stage.sh(r#"
        k create serviceaccount helper
        k create role helper --verb=get,list,patch --resource=configmaps,secrets,services
        k create rolebinding helper --role=helper --serviceaccount="$NS:helper"
        token=$(k create token helper); cp "$KUBECONFIG" restricted; export KUBECONFIG=restricted
        kubectl config set-credentials helper --token="$token"; kubectl config set-context --current --user=helper"#);
    assert!(assert_plan_stops(&stage, "KUBECONFIG=restricted").contains("you may not create service"));
    stage.sh(r#"k patch role/helper --type=json -p '[{"op":"add","path":"/rules/0/verbs/-","value":"create"}]'"#);
    crate::harness::until("the right", || stage.run("KUBECONFIG=restricted k auth can-i create services").success);
    stage.sh("KUBECONFIG=restricted dash plan.sh");
    assert!(stage.fails(&format!("KUBECONFIG=restricted {UNDO}")).contains("you may not delete service/shop"));
}

#[test]
fn scripts_run_under_bash_and_with_another_client_but_not_under_zsh() {
    let stage = edited();
    let broken = state(&stage);
    let zsh = tool("zsh", "5.9", "zsh");
    assert!(stage.fails(&format!("'{}' plan.sh", zsh.display())).contains("needs sh"));
    stage.intercept("kubectl", "exit 1");
    let client = format!("KUBECTL='{}'", stage.plane.kubectl().display());
    stage.sh(&format!("{client} bash --posix plan.sh; {client} bash helm-forensics-backup.*/undo.sh"));
    stage.intercept("kubectl", "");
    assert_eq!(changed(&broken, &state(&stage)), [""; 0]);
}

/// Git Bash must convert the names of files for a Windows kubectl, and must not convert the paths of the API.
#[test]
fn scripts_decide_for_themselves_what_git_bash_converts() {
    let stage = edited();
    let broken = state(&stage);
    let only_raw_is_exempt = r#"case $* in *--raw*) due='*' ;; *) due='' ;; esac
        [ "$MSYS_NO_PATHCONV$MSYS2_ARG_CONV_EXCL" = "$due" ] || exit 1"#;
    stage.intercept("kubectl", only_raw_is_exempt);
    stage.sh(&format!("export MSYS_NO_PATHCONV=1 MSYS2_ARG_CONV_EXCL='*'; dash plan.sh; {UNDO}"));
    stage.intercept("kubectl", "");
    assert_eq!(changed(&broken, &state(&stage)), [""; 0]);
}

#[test]
fn a_comparison_that_fails_is_not_taken_for_a_match() {
    let stage = edited();
    stage.sh(r#"dash plan.sh; k label svc/shop edited=yes; mkdir failing; real=$(command -v awk)
        printf '#!/bin/sh\ncase $1 in *"function tell"*) exit 2 ;; esac\nexec %s "$@"\n' "$real" >failing/awk
        chmod +x failing/awk"#);
    let before = state(&stage);
    assert!(stage.fails(&format!("PATH=\"$PWD/failing:$PATH\" {UNDO}")).contains("could not be compared"));
    assert_eq!(changed(&before, &state(&stage)), [""; 0]);
}

#[test]
fn an_undo_leaves_another_cluster_alone() {
    let stage = edited();
    stage.sh("dash plan.sh");
    let repaired = state(&stage);
    stage.intercept("kubectl", "case $* in *'namespace kube-system'*) echo another-uid; exit ;; esac");
    assert!(stage.fails(UNDO).contains("not the cluster"));
    stage.intercept("kubectl", "");
    assert_eq!(changed(&repaired, &state(&stage)), [""; 0]);
}

/// Serves the control plane on 127.0.0.1 under a path, as Rancher does. Returns its URL, and the requests that missed it.
fn behind_a_path(stage: &Stage) -> (String, Arc<Mutex<Vec<String>>>) {
    const PATH: &str = "/k8s/clusters/c-1";
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, strays) = (format!("http://{}{PATH}", listener.local_addr().unwrap()), Arc::new(Mutex::new(Vec::new())));
    let (plane, missed) = (stage.plane.clone(), strays.clone());
    let serve = move |mut client: TcpStream| {
        let (mut head, mut byte) = (String::new(), [0]);
        while !head.ends_with("\r\n\r\n") && client.read_exact(&mut byte).is_ok() {
            head.push(byte[0].into());
        }
        if !head.split(' ').nth(1).is_some_and(|path| path.starts_with(PATH)) {
            return missed.lock().unwrap().extend(head.lines().next().map(String::from));
        }
        let mut server = plane.connect().unwrap();
        let head = head.replacen(PATH, "", 1).replacen("\r\n", "\r\nConnection: close\r\n", 1);
        server.write_all(head.as_bytes()).unwrap();
        let (mut body, mut upstream) = (client.try_clone().unwrap(), server.try_clone().unwrap());
        std::thread::spawn(move || copy(&mut body, &mut upstream));
        let _ = copy(&mut server, &mut client);
        let _ = client.shutdown(Shutdown::Both);
    };
    std::thread::spawn(move || listener.incoming().flatten().for_each(serve));
    (url, strays)
}

#[test]
fn a_deletion_reaches_a_cluster_behind_a_path() {
    let stage = installed(Helm::V3);
    stage.deploy(&super::incidents::shop(&stage, "1.1.0", &[]));
    stage.sh(r#"k patch secret/sh.helm.release.v1.shop.v1 -p '{"data":{"release":"AAAA"}}'"#);
    let broken = state(&stage);
    let (url, strays) = behind_a_path(&stage);
    stage.sh(&format!(
        "export KUBECONFIG=proxied; kubectl config set-cluster c --server={url}
        kubectl config set-context c --cluster=c; kubectl config use-context c"
    ));
    for version in ["1.32.3", "1.34.3"] {
        stage.dump("dump");
        write_plan(&stage, "dump --rule unreadable-record --max-risk destructive");
        let through =
            format!("KUBECONFIG=proxied KUBECTL='{}'", tool("kubernetes-client", version, "kubectl").display());
        stage.sh(&format!("rm -rf helm-forensics-backup.*; {through} dash plan.sh"));
        assert_eq!(changed(&broken, &state(&stage)), ["Secret/sh.helm.release.v1.shop.v1"]);
        stage.sh(&format!("{through} {UNDO}"));
        assert_eq!(changed(&broken, &state(&stage)), [""; 0]);
    }
    assert_eq!(*strays.lock().unwrap(), [""; 0]);
}
