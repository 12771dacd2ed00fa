# shellcheck shell=bash
# Installs the packages of scripts/packages.txt that are missing, or says how to.

# packages_for COLUMN GROUP...: one entry a line; column 2 has Debian's names, column 3 Fedora's.
packages_for() {
    awk -v column="$1" -v groups=" ${*:2} " 'NF && index(groups, " " $1 " ") && !seen[$column]++ { print $column }' \
        "${root:?}/scripts/packages.txt"
}

# An entry is "name", "name?" or "name|other".
is_installed() {
    local names
    IFS='|' read -ra names <<<"${1%\?}"
    if has dpkg-query; then
        [[ $(dpkg-query -W -f '<${db:Status-Status}>' "${names[@]}" 2>/dev/null) == *'<installed>'* ]]
    else
        rpm -q --whatprovides "${names[0]}" >/dev/null
    fi
}

# Ubuntu lists names, chromium among them, that nothing can be installed from.
is_available() {
    [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

can_be_root() {
    ((EUID == 0)) || { has sudo && { sudo -n true 2>/dev/null || { [[ -t 2 ]] && sudo -v; }; }; }
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 "$@"
}

# install_with_apt "REQUIRED..." "OPTIONAL..."
install_with_apt() {
    local names name
    read -ra names <<<"$1"
    if ((${#names[@]})); then
        # One unreachable source fails the update, while the others may still have all that is needed.
        quietly apt_get update || true
    fi
    for name in $2; do
        if is_available "$name"; then names+=("$name"); fi
    done
    ((${#names[@]})) || return 0
    say "installing ${names[*]}"
    quietly apt_get install -y --no-install-recommends "${names[@]}"
}

say_what_to_install() {
    say "berth needs these, by their names on Debian (scripts/packages.txt has Fedora's):"
    packages_for 2 "$@" | sed 's/[|?].*//' | xargs echo '   ' >&2
}

# need_packages GROUP...
need_packages() {
    local column=3 installer='dnf install' entry required='' optional=''
    [[ ${BERTH_INSTALL:-yes} != no ]] || return 0
    has dpkg-query || has rpm || return 0
    if has dpkg-query; then column=2 installer='apt-get update && apt-get install'; fi
    while read -r entry; do
        if is_installed "$entry"; then continue; fi
        if [[ $entry == *\? ]]; then optional+=" ${entry%\?}"; else required+=" ${entry%|*}"; fi
    done < <(packages_for "$column" "$@")
    [[ $required$optional ]] || return 0
    if ((column == 2)) && { [[ $required ]] || ((EUID == 0)); } && can_be_root; then
        install_with_apt "$required" "$optional" || [[ ! $required ]] || die "could not install$required"
    elif [[ $required ]]; then
        die "some packages are missing. As root, run:

    $installer$required

If you have them from elsewhere, set BERTH_INSTALL=no."
    fi
}

# Outside the home folder, which the user nobody may not enter: root's tests run the servers as that user.
program_cache() {
    if ((EUID == 0)); then echo /var/cache/berth; else echo "${XDG_CACHE_HOME:-$HOME/.cache}/berth"; fi
}

# install_with_micromamba FOLDER "PROGRAM..." PACKAGE...: keeps only those programs of the packages.
install_with_micromamba() {
    local cache=${1%/*} prefix program
    say "installing $2 into $1"
    mkdir -p "$cache"
    prefix=$(mktemp -d "$cache/partial.XXXXXX")
    quietly micromamba create -y -p "$prefix/all" -c conda-forge --override-channels "${@:3}" ||
        { rm -rf "$prefix" && die "could not install $2"; }
    mkdir "$prefix/bin"
    for program in $2; do
        cp "$prefix/all/bin/$program" "$prefix/bin/"
    done
    chmod -R a+rX "$prefix/bin" && chmod a+rx "$cache"
    mv -T "$prefix/bin" "$1" || [[ -d $1 ]]
    rm -rf "$prefix"
}

# Puts grpcurl on the PATH: the distribution's, or else conda-forge's.
need_grpcurl() {
    local folder
    has grpcurl || need_packages grpcurl
    if has grpcurl; then return; fi
    folder=$(program_cache)/grpcurl
    if [[ ! -d $folder && ${BERTH_INSTALL:-yes} != no ]] && has micromamba; then
        install_with_micromamba "$folder" grpcurl grpcurl
    fi
    PATH+=:$folder
    has grpcurl || say "skipping the tests that use grpcurl: it is missing, and installing it takes micromamba"
}

kubernetes_programs=(etcd kube-apiserver kube-scheduler kubectl)
kubernetes_release=1.34

# Only the four programs are kept. Their packages have a kubelet too, which must never run on this machine.
install_kubernetes() {
    has micromamba || die "the cluster's programs come through micromamba, which is missing. Install it, or set
KUBE_BIN to a folder with ${kubernetes_programs[*]}."
    install_with_micromamba "$1" "${kubernetes_programs[*]}" \
        "kubernetes-server=$kubernetes_release" "kubernetes-client=$kubernetes_release" etcd
}

# Exports KUBE_BIN, a folder with the programs of a test cluster. One that is set already is only checked.
need_kubernetes() {
    local program
    if [[ ! ${KUBE_BIN:-} ]]; then
        KUBE_BIN=$(program_cache)/kubernetes-$kubernetes_release
        [[ -d $KUBE_BIN ]] || install_kubernetes "$KUBE_BIN"
    fi
    for program in "${kubernetes_programs[@]}"; do
        [[ -x $KUBE_BIN/$program ]] || die "KUBE_BIN is $KUBE_BIN, which has no $program"
    done
    export KUBE_BIN
}
