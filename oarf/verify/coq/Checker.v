(** What it means for a program to be a correct schedule, and a checker for it. *)

From Coq Require Import Bool List ZArith.
From Oarf Require Import Language.
Import ListNotations.
Open Scope Z_scope.

(** * The problem *)

(** A machine that can do a step, with the least and the most that the work then adds up to.
    They differ by the rounding of times, and for a step that the end of a run cuts short. *)
Record way := Way { on : option name; least : Z; most : Z }.

(** [needs] lists the second resources of which the step holds one; [None] is none. *)
Record step := Step { ways : list way; needs : list (option name) }.
Record order := Order { order_name : name; released : Z; route : list step }.
Record problem := Problem { resources : list (name * list positive); orders : list order }.

Definition table {A} (rows : list (positive * A)) : M.t A :=
  fold_right (fun row => M.add (fst row) (snd row)) (M.empty _) rows.

Definition lookup {A} (m : M.t (list A)) (key : positive) :=
  match M.find key m with Some items => items | None => [] end.

Definition units_of (p : problem) : floor := lookup (table (resources p)).

(** * The specification *)

Definition asked (h : hold) := option_map fst h.
Definition unit_of (h : hold) := option_map snd h.

(** The events of a run, oldest first. *)
Definition history (s : state) := rev' (trace s).

Definition executed_before (events : list event) (a b : event) :=
  exists l1 l2 l3, events = l1 ++ a :: l2 ++ b :: l3.

(** Two operations with the same [key] never run at once. *)
Definition exclusive (key : event -> option positive) (events : list event) :=
  forall a b k, executed_before events a b -> key a = Some k -> key b = Some k ->
  end_of a <= start_of b.

Definition keeps_precedence (events : list event) :=
  forall a b, In a events -> In b events ->
  task_of a = task_of b -> step_of a < step_of b -> end_of a <= start_of b.

Definition within_floor (units : floor) (h : hold) :=
  forall n u, h = Some (n, u) -> In u (units n).

Definition work (events : list event) :=
  fold_right (fun e sum => (if is_setup e then 0 else end_of e - start_of e) + sum) 0 events.

Definition of_task (t : name) := filter (fun e => (task_of e =? t)%positive).
Definition of_step (i : nat) := filter (fun e => step_of e =? Z.of_nat (S i)).

(** [events] are all the operations of one step. There is one at least; each is on a machine that
    can do the step, with the second resource that it needs; and their work is its duration. *)
Definition does_step (st : step) (events : list event) :=
  events <> [] /\
  forall e, In e events ->
    In (asked (car_of e)) (needs st) /\
    exists w, In w (ways st) /\ on w = asked (workstation_of e) /\ least w <= work events <= most w.

Definition does_order (o : order) (events : list event) :=
  (forall e, In e events -> released o <= start_of e /\ 1 <= step_of e <= Z.of_nat (length (route o)))
  /\ forall i st, nth_error (route o) i = Some st -> does_step st (of_step i events).

Record correct (p : problem) (final : state) : Prop := {
  precedence : keeps_precedence (history final);
  one_operation_a_task : exclusive (fun e => Some (task_of e)) (history final);
  one_operation_a_workstation : exclusive (fun e => unit_of (workstation_of e)) (history final);
  one_operation_a_car : exclusive (fun e => unit_of (car_of e)) (history final);
  only_what_the_shop_has : forall e, In e (history final) ->
    within_floor (units_of p) (workstation_of e) /\ within_floor (units_of p) (car_of e) /\
    exists o, In o (orders p) /\ order_name o = task_of e;
  every_order_is_made : forall o, In o (orders p) ->
    does_order o (of_task (order_name o) (history final));
  frees_all : M.Empty (car_heap final) /\ M.Empty (location_heap final) /\ M.Empty (held final)
}.

(** * The checker. It groups events by key, so its cost grows with n log n. *)

Fixpoint group (key : event -> option positive) (events : list event) : M.t (list event) :=
  match events with
  | [] => M.empty _
  | e :: rest =>
      let m := group key rest in
      match key e with Some k => M.add k (e :: lookup m k) m | None => m end
  end.

Fixpoint chain (ok : event -> event -> bool) (events : list event) :=
  match events with
  | a :: (b :: _) as rest => ok a b && chain ok rest
  | _ => true
  end.

Definition chained key ok events :=
  forallb (fun row => chain ok (snd row)) (M.elements (group key events)).

Definition apart a b := (end_of a <=? start_of b) && (start_of b <=? end_of b).
Definition in_turn a b := apart a b && (step_of a <=? step_of b).

Definition same_name (a b : option name) :=
  match a, b with Some a, Some b => (a =? b)%positive | None, None => true | _, _ => false end.

Definition check_hold (units : floor) (h : hold) :=
  match h with None => true | Some (n, u) => existsb (Pos.eqb u) (units n) end.

Definition check_step (st : step) (events : list event) :=
  let total := work events in
  let fits e w := same_name (on w) (asked (workstation_of e))
                  && (least w <=? total) && (total <=? most w) in
  if events then false
  else forallb (fun e => existsb (same_name (asked (car_of e))) (needs st)
                         && existsb (fits e) (ways st)) events.

Fixpoint check_route (i : nat) (steps : list step) (events : list event) :=
  match steps with
  | [] => true
  | st :: rest => check_step st (of_step i events) && check_route (S i) rest events
  end.

Definition check_order (o : order) (events : list event) :=
  let count := Z.of_nat (length (route o)) in
  forallb (fun e => (released o <=? start_of e) && (1 <=? step_of e) && (step_of e <=? count)) events
  && check_route 0 (route o) events.

Definition check_final (p : problem) (final : state) :=
  let events := history final in
  let units := units_of p in
  let by_task := group (fun e => Some (task_of e)) events in
  let known := table (map (fun o => (order_name o, o)) (orders p)) in
  chained (fun e => Some (task_of e)) in_turn events
  && chained (fun e => unit_of (workstation_of e)) apart events
  && chained (fun e => unit_of (car_of e)) apart events
  && forallb (fun e => check_hold units (workstation_of e) && check_hold units (car_of e)
                       && M.mem (task_of e) known) events
  && forallb (fun o => check_order o (lookup by_task (order_name o))) (orders p)
  && M.is_empty (car_heap final) && M.is_empty (location_heap final) && M.is_empty (held final).

Definition check (p : problem) (fuel : N) (program : command) :=
  match run (units_of p) (N.to_nat fuel) program initial with
  | Some final => check_final p final
  | None => false
  end.
