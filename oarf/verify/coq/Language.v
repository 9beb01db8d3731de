(** ML_JSS with time: syntax, semantics, and an interpreter that follows the semantics.
    Names are positive numbers, and every value is an integer. *)

From Coq Require Import Bool List ZArith FMapPositive.
Import ListNotations.
Open Scope Z_scope.

Module M := PositiveMap.
Notation name := positive.
Notation address := positive.

(** * Syntax *)

Inductive exp :=
| Number (n : Z)
| Var (x : name)
| Plus (a b : exp)
| Minus (a b : exp)
| Times (a b : exp)
| CarLength (c : cexp)
| TaskLength (t : texp)
with cexp :=
| NoCar
| CarNumber (n : Z)
| CarVar (c : name)
| CarOf (t : name) (i : exp)
with texp :=
| NoTask
| Fin
| TaskVar (t : name)
| Append (t : texp) (c : cexp)
| Join (a b : texp).

Inductive bexp :=
| BTrue
| BFalse
| Equal (a b : exp)
| AtMost (a b : exp)
| Same (a b : texp)
| Not (a : bexp)
| Or (a b : bexp)
| And (a b : bexp).

(** Step 0 stands for the task's next step. *)
Inductive operation := Op (duration : exp) (machine : option name) (step : Z) (setup : bool).

Inductive action :=
| Assign (x : name) (e : exp)
| Asgn (t : name) (cars : list cexp)
| Att (t : name) (cars : list cexp)
| Free (t : name) (i : exp)
| Comp (t : name)
| Plan (c : name) (ops : list operation) (resource : option name)
| Add (c : name) (op : operation)
| Look (x : name) (c : cexp) (i : exp)
| Exe (t : name) (i : exp)
| At (time : exp).

Inductive command :=
| Skip
| Do (a : action)
| Seq (first second : command)
| If (test : bexp) (yes no : command)
| While (test : bexp) (body : command).

Coercion Do : action >-> command.
Definition Block : list command -> command := fold_right Seq Skip.

(** * State *)

(** The shop gives each machine its workstations, and each second resource its cars, as
    numbered units. A [hold] is the name that a program asked for and the unit that it got. *)
Definition floor := name -> list positive.
Definition hold := option (name * positive).

(** A task has [None] for its cars once it is complete. *)
Record task := Task { cars_of : option (list address); steps_done : Z; free_from : Z }.
Record car := Car { car_hold : hold; locations : list address; attached : option Z }.
Record location := Location {
  place_hold : hold; takes : Z; for_step : Z; for_setup : bool; taken : Z }.

(** An operation that was executed. *)
Record event := Event {
  task_of : name; step_of : Z; workstation_of : hold; car_of : hold;
  start_of : Z; end_of : Z; is_setup : bool }.

Record stores := Stores { tasks : M.t task; cars : M.t address; variables : M.t Z }.
Record heaps := Heaps {
  car_heap : M.t car; location_heap : M.t location; held : M.t unit;
  next_car : address; next_location : address }.

(** [trace] has the newest event first. *)
Record state := State { store :> stores; heap :> heaps; clock : Z; trace : list event }.

Definition initial :=
  State (Stores (M.empty _) (M.empty _) (M.empty _))
        (Heaps (M.empty _) (M.empty _) (M.empty _) 1%positive 1%positive) 0 [].

Notation "'let?' x := a 'in' b" := (match a with Some x => b | None => None end)
  (at level 200, x pattern, a at level 200, b at level 200).

Definition task_named (s : state) (t : name) :=
  match M.find t (tasks s) with Some found => found | None => Task (Some []) 0 0 end.

Definition item {A} (items : list A) (i : Z) :=
  if (0 <=? i) && (i <? Z.of_nat (length items)) then nth_error items (Z.to_nat i) else None.

(** * Expressions. [None] means that the expression has no value in this state. *)

Fixpoint value (s : state) (e : exp) : option Z :=
  match e with
  | Number n => Some n
  | Var x => M.find x (variables s)
  | Plus a b => let? a := value s a in let? b := value s b in Some (a + b)
  | Minus a b => let? a := value s a in let? b := value s b in Some (a - b)
  | Times a b => let? a := value s a in let? b := value s b in Some (a * b)
  | CarLength c =>
      let? c := car_value s c in
      match c with
      | None => Some 0
      | Some a => let? c := M.find a (car_heap s) in Some (Z.of_nat (length (locations c)))
      end
  | TaskLength t =>
      let? t := task_value s t in
      Some match t with None => 0 | Some l => Z.of_nat (length l) end
  end
with car_value (s : state) (c : cexp) : option (option address) :=
  match c with
  | NoCar => Some None
  | CarNumber (Zpos a) => Some (Some a)
  | CarNumber _ => None
  | CarVar c => let? a := M.find c (cars s) in Some (Some a)
  | CarOf t i =>
      let? l := cars_of (task_named s t) in let? i := value s i in
      let? a := item l i in Some (Some a)
  end
with task_value (s : state) (t : texp) : option (option (list address)) :=
  match t with
  | NoTask => Some (Some [])
  | Fin => Some None
  | TaskVar t => Some (cars_of (task_named s t))
  | Append t c =>
      match task_value s t, car_value s c with
      | Some (Some l), Some (Some a) => Some (Some (l ++ [a]))
      | _, _ => None
      end
  | Join a b =>
      match task_value s a, task_value s b with
      | Some (Some a), Some (Some b) => Some (Some (a ++ b))
      | _, _ => None
      end
  end.

Fixpoint truth (s : state) (b : bexp) : option bool :=
  match b with
  | BTrue => Some true
  | BFalse => Some false
  | Equal a b => let? a := value s a in let? b := value s b in Some (a =? b)
  | AtMost a b => let? a := value s a in let? b := value s b in Some (a <=? b)
  | Same a b =>
      let? a := task_value s a in let? b := task_value s b in
      Some match a, b with
           | Some a, Some b => if list_eq_dec Pos.eq_dec a b then true else false
           | None, None => true
           | _, _ => false
           end
  | Not a => let? a := truth s a in Some (negb a)
  | Or a b => let? a := truth s a in if a then Some true else truth s b
  | And a b => let? a := truth s a in if a then truth s b else Some false
  end.

(** * Actions. [None] means that the program is stuck. *)

Definition with_store (s : state) x := State x s (clock s) (trace s).
Definition with_heap (s : state) h := State s h (clock s) (trace s).
Definition set_task (s : state) t x :=
  with_store s (Stores (M.add t x (tasks s)) (cars s) (variables s)).
Definition set_cars (s : state) t l :=
  let old := task_named s t in set_task s t (Task l (steps_done old) (free_from old)).
Definition set_variable (s : state) x n :=
  with_store s (Stores (tasks s) (cars s) (M.add x n (variables s))).
Definition set_car (s : state) a c :=
  with_heap s (Heaps (M.add a c (car_heap s)) (location_heap s) (held s)
                     (next_car s) (next_location s)).

Definition give_back (h : hold) (units : M.t unit) :=
  match h with None => units | Some (_, u) => M.remove u units end.

Definition find_car (s : state) (c : cexp) :=
  let? a := car_value s c in let? a := a in let? c := M.find a (car_heap s) in Some (a, c).

Fixpoint each {A} (act : state -> A -> option state) (s : state) (items : list A) :=
  match items with [] => Some s | x :: rest => let? s := act s x in each act s rest end.

Definition attach (t : name) (s : state) (c : cexp) :=
  let? l := cars_of (task_named s t) in
  let? found := car_value s c in
  match found with
  | None => Some s
  | Some a =>
      let? c := M.find a (car_heap s) in
      if attached c then None
      else Some (set_cars (set_car s a (Car (car_hold c) (locations c) (Some (clock s))))
                          t (Some (l ++ [a])))
  end.

(** An operation starts once its location is taken, its car is attached and the task's last
    operation has ended. Executing it waits for its end and frees its location. *)
Definition execute (s : state) (t : name) (i : exp) :=
  let? (a, c) := find_car s (CarOf t i) in
  let? first := hd_error (locations c) in
  let? place := M.find first (location_heap s) in
  let? since := attached c in
  let old := task_named s t in
  let start := Z.max (taken place) (Z.max since (free_from old)) in
  let stop := start + takes place in
  let step := if for_step place =? 0 then steps_done old + 1 else for_step place in
  let done := if for_setup place then steps_done old else step in
  Some (State
    (set_task s t (Task (cars_of old) done stop))
    (Heaps (M.add a (Car (car_hold c) (tl (locations c)) (attached c)) (car_heap s))
           (M.remove first (location_heap s)) (give_back (place_hold place) (held s))
           (next_car s) (next_location s))
    (Z.max (clock s) stop)
    (Event t step (place_hold place) (car_hold c) start stop (for_setup place) :: trace s)).

Definition release (s : state) (t : name) (i : exp) :=
  let? (a, c) := find_car s (CarOf t i) in
  let? l := cars_of (task_named s t) in
  if locations c
  then Some (with_heap (set_cars s t (Some (remove Pos.eq_dec a l)))
               (Heaps (M.remove a (car_heap s)) (location_heap s)
                      (give_back (car_hold c) (held s)) (next_car s) (next_location s)))
  else None.

Section Semantics.
Variable units : floor.

(** Take the first free unit of what is asked for. *)
Definition take (asked : option name) (busy : M.t unit) : option (hold * M.t unit) :=
  match asked with
  | None => Some (None, busy)
  | Some n =>
      let? u := find (fun u => negb (M.mem u busy)) (units n) in
      Some (Some (n, u), M.add u tt busy)
  end.

Definition reserve (a : address) (s : state) (op : operation) :=
  let (duration, machine, step, setup) := op in
  let? d := value s duration in
  let? c := M.find a (car_heap s) in
  let? (h, busy) := take machine (held s) in
  let fresh := next_location s in
  if d <? 0 then None
  else Some (with_heap s
    (Heaps (M.add a (Car (car_hold c) (locations c ++ [fresh]) (attached c)) (car_heap s))
           (M.add fresh (Location h d step setup (clock s)) (location_heap s))
           busy (next_car s) (Pos.succ fresh))).

Definition plan (s : state) (c : name) (ops : list operation) (resource : option name) :=
  let? (h, busy) := take resource (held s) in
  let a := next_car s in
  let empty := Heaps (M.add a (Car h [] None) (car_heap s)) (location_heap s) busy
                     (Pos.succ a) (next_location s) in
  let? s := each (reserve a) (with_heap s empty) ops in
  Some (with_store s (Stores (tasks s) (M.add c a (cars s)) (variables s))).

Definition perform (s : state) (a : action) : option state :=
  match a with
  | Assign x e => let? n := value s e in Some (set_variable s x n)
  | Asgn t l => let? old := cars_of (task_named s t) in if old then each (attach t) s l else None
  | Att t l => let? _ := cars_of (task_named s t) in each (attach t) s l
  | Free t i => release s t i
  | Comp t =>
      let? old := cars_of (task_named s t) in if old then Some (set_cars s t None) else None
  | Plan c ops resource => plan s c ops resource
  | Add c op => let? a := M.find c (cars s) in reserve a s op
  | Look x c i =>
      let? (_, c) := find_car s c in let? i := value s i in
      let? a := item (locations c) i in let? place := M.find a (location_heap s) in
      Some (set_variable s x (takes place))
  | Exe t i => execute s t i
  | At e =>
      let? time := value s e in
      if time <? clock s then None else Some (State s s time (trace s))
  end.

(** * Commands. [runs c s s'] says that [c], started in [s], ends in [s']. *)

Inductive runs : command -> state -> state -> Prop :=
| RunSkip s : runs Skip s s
| RunDo a s s' : perform s a = Some s' -> runs (Do a) s s'
| RunSeq a b s s' s'' : runs a s s' -> runs b s' s'' -> runs (Seq a b) s s''
| RunIf test yes no s s' (b : bool) :
    truth s test = Some b -> runs (if b then yes else no) s s' -> runs (If test yes no) s s'
| RunWhileEnd test body s : truth s test = Some false -> runs (While test body) s s
| RunWhileLoop test body s s' s'' :
    truth s test = Some true -> runs body s s' -> runs (While test body) s' s'' ->
    runs (While test body) s s''.

(** Each loop may turn [fuel] times. *)
Fixpoint loop (test : bexp) (body : state -> option state) (fuel : nat) (s : state) :=
  let? again := truth s test in
  if again
  then match fuel with O => None | S fuel => let? s := body s in loop test body fuel s end
  else Some s.

Fixpoint run (fuel : nat) (c : command) (s : state) : option state :=
  match c with
  | Skip => Some s
  | Do a => perform s a
  | Seq a b => let? s := run fuel a s in run fuel b s
  | If test yes no => let? b := truth s test in if b then run fuel yes s else run fuel no s
  | While test body => loop test (run fuel body) fuel s
  end.

Lemma loop_runs test body f :
  (forall s s', f s = Some s' -> runs body s s') ->
  forall fuel s s', loop test f fuel s = Some s' -> runs (While test body) s s'.
Proof.
  intros Hf. induction fuel; simpl; intros s s' H;
    destruct (truth s test) as [[|]|] eqn:T; try discriminate;
    try (injection H as <-; now constructor).
  destruct (f s) eqn:F; try discriminate. eapply RunWhileLoop; eauto.
Qed.

Theorem run_runs fuel c : forall s s', run fuel c s = Some s' -> runs c s s'.
Proof.
  induction c; simpl; intros s s' H.
  - injection H as <-. constructor.
  - now constructor.
  - destruct (run fuel c1 s) eqn:E; try discriminate. econstructor; eauto.
  - destruct (truth s test) as [b|] eqn:T; try discriminate.
    apply RunIf with b; destruct b; auto.
  - eapply loop_runs; eauto.
Qed.

(** A program has at most one outcome, so what holds of one run holds of the program. *)
Theorem runs_deterministic c s a : runs c s a -> forall b, runs c s b -> a = b.
Proof.
  induction 1; intros other Hother; inversion Hother; subst; try congruence.
  - apply IHruns2. now rewrite (IHruns1 _ H3).
  - apply IHruns. replace b with b0 by congruence. assumption.
  - apply IHruns2. now rewrite (IHruns1 s'0).
Qed.

End Semantics.
