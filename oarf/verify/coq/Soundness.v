(** A program that the checker accepts terminates, and is a correct schedule. *)

From Coq Require Import Bool Lia List ZArith.
From Oarf Require Import Language Checker.
Import ListNotations.
Open Scope Z_scope.

(** Split the conjunctions among the hypotheses, and read their comparisons. *)
Ltac unpack :=
  repeat match goal with
  | H : _ && _ = true |- _ => apply andb_prop in H; destruct H
  | H : (_ <=? _) = true |- _ => apply Z.leb_le in H
  end.

Lemma same_name_eq a b : same_name a b = true <-> a = b.
Proof. destruct a, b; simpl; rewrite ?Pos.eqb_eq; split; congruence. Qed.

Lemma lookup_group key events k :
  lookup (group key events) k = filter (fun e => same_name (key e) (Some k)) events.
Proof.
  induction events as [|e rest IH]; simpl.
  - unfold lookup. now rewrite M.gempty.
  - destruct (key e) as [j|]; simpl; auto. unfold lookup at 1.
    destruct (Pos.eqb_spec j k) as [->|].
    + now rewrite M.gss, IH.
    + rewrite M.gso by congruence. exact IH.
Qed.

Section Chains.
Variable ok : event -> event -> bool.
Hypothesis ok_trans : forall a b c, ok a b = true -> ok b c = true -> ok a c = true.

Lemma chain_head l : forall a b, chain ok (a :: l) = true -> In b l -> ok a b = true.
Proof.
  induction l as [|c l IH]; intros a b H Hin; [easy|].
  change (ok a c && chain ok (c :: l) = true) in H. unpack. destruct Hin as [<-|]; eauto.
Qed.

Lemma chain_suffix l1 l2 : chain ok (l1 ++ l2) = true -> chain ok l2 = true.
Proof.
  induction l1 as [|a l1 IH]; simpl; auto. intros H. apply IH.
  destruct (l1 ++ l2); unpack; auto.
Qed.

Lemma chained_pairs key events a b k :
  chained key ok events = true -> executed_before events a b ->
  key a = Some k -> key b = Some k -> ok a b = true.
Proof.
  intros H (l1 & l2 & l3 & E) Ka Kb.
  assert (C : chain ok (lookup (group key events) k) = true).
  { unfold lookup. destruct (M.find k _) eqn:F; auto.
    apply M.elements_correct in F. unfold chained in H. rewrite forallb_forall in H.
    exact (H _ F). }
  apply same_name_eq in Ka, Kb.
  rewrite lookup_group, E, filter_app in C. apply chain_suffix in C.
  cbn [filter] in C. rewrite Ka in C. apply (chain_head _ _ _ C).
  apply filter_In. auto using in_elt.
Qed.
End Chains.

Lemma apart_trans a b c : apart a b = true -> apart b c = true -> apart a c = true.
Proof. unfold apart. rewrite !andb_true_iff, !Z.leb_le. lia. Qed.

Lemma in_turn_trans a b c : in_turn a b = true -> in_turn b c = true -> in_turn a c = true.
Proof. unfold in_turn, apart. rewrite !andb_true_iff, !Z.leb_le. lia. Qed.

Lemma chained_exclusive key events : chained key apart events = true -> exclusive key events.
Proof.
  intros H a b k B Ka Kb.
  pose proof (chained_pairs _ apart_trans _ _ _ _ _ H B Ka Kb) as A.
  unfold apart in A. now unpack.
Qed.

Lemma chained_tasks events a b :
  chained (fun e => Some (task_of e)) in_turn events = true ->
  executed_before events a b -> task_of a = task_of b ->
  end_of a <= start_of b /\ step_of a <= step_of b.
Proof.
  intros H B T.
  assert (A : in_turn a b = true).
  { apply (chained_pairs _ in_turn_trans _ _ _ _ (task_of b) H B); now rewrite ?T. }
  unfold in_turn, apart in A. now unpack.
Qed.

Lemma one_is_first events a b : In a events -> In b events ->
  a = b \/ executed_before events a b \/ executed_before events b a.
Proof.
  intros Ha Hb. apply in_split in Ha as (l1 & l2 & ->).
  apply in_app_or in Hb as [Hb|[Hb|Hb]]; auto; apply in_split in Hb as (m1 & m2 & ->); right.
  - right. exists m1, m2, l2. now rewrite <- app_assoc.
  - left. now exists l1, m1, m2.
Qed.

Lemma chained_precedence events :
  chained (fun e => Some (task_of e)) in_turn events = true -> keeps_precedence events.
Proof.
  intros H a b Ha Hb T S. destruct (one_is_first _ _ _ Ha Hb) as [->|[B|B]].
  - lia.
  - now apply (chained_tasks _ _ _ H B).
  - apply (chained_tasks _ _ _ H) in B; auto. lia.
Qed.

Lemma check_hold_sound units h : check_hold units h = true -> within_floor units h.
Proof.
  intros H n u ->. apply existsb_exists in H as (v & Hin & E). apply Pos.eqb_eq in E. now subst.
Qed.

Lemma known_order t l : M.mem t (table (map (fun o => (order_name o, o)) l)) = true ->
  exists o, In o l /\ order_name o = t.
Proof.
  rewrite M.mem_find. induction l as [|o l IH]; simpl.
  - now rewrite M.gempty.
  - destruct (Pos.eq_dec (order_name o) t); eauto.
    rewrite M.gso by congruence. intros H. destruct (IH H) as (found & ? & ?). eauto.
Qed.

Lemma check_step_sound st events : check_step st events = true -> does_step st events.
Proof.
  unfold check_step. intros H. destruct events as [|first rest]; [discriminate|].
  split; [discriminate|]. intros e Hin. rewrite forallb_forall in H.
  apply H, andb_prop in Hin as [Hneeds Hways].
  apply existsb_exists in Hneeds as (n & Hn & En), Hways as (w & Hw & Ew).
  apply same_name_eq in En. subst n. split; auto.
  exists w. unpack. rewrite <- same_name_eq. auto.
Qed.

Lemma check_route_sound steps events : forall from, check_route from steps events = true ->
  forall i st, nth_error steps i = Some st -> does_step st (of_step (from + i) events).
Proof.
  induction steps as [|first rest IH]; intros from H [|i] st N; try discriminate;
    cbn [check_route] in H; unpack.
  - injection N as <-. rewrite Nat.add_0_r. now apply check_step_sound.
  - rewrite <- Nat.add_succ_comm. eauto.
Qed.

Lemma check_order_sound o events : check_order o events = true -> does_order o events.
Proof.
  unfold check_order. intros H. apply andb_prop in H as [Hall Hroute]. split.
  - intros e Hin. rewrite forallb_forall in Hall. apply Hall in Hin. unpack. lia.
  - exact (check_route_sound _ _ _ Hroute).
Qed.

Lemma check_final_sound p final : check_final p final = true -> correct p final.
Proof.
  unfold check_final. rewrite !andb_true_iff, !forallb_forall.
  intros [[[[[[[Htasks Hplaces] Hcars] Hknown] Horders] ?] ?] ?].
  split; auto using chained_precedence, chained_exclusive, M.is_empty_2.
  - intros a b k B Ka Kb. apply (chained_tasks _ _ _ Htasks B). congruence.
  - intros e Hin. apply Hknown in Hin. unpack. auto using check_hold_sound, known_order.
  - intros o Hin. apply Horders, check_order_sound in Hin. now rewrite lookup_group in Hin.
Qed.

(** The program ends, and however it ends, the outcome is correct. *)
Definition verified (p : problem) (program : command) :=
  (exists final, runs (units_of p) program initial final) /\
  forall final, runs (units_of p) program initial final -> correct p final.

Theorem soundness p fuel program : check p fuel program = true -> verified p program.
Proof.
  unfold check. destruct (run _ _ program initial) as [final|] eqn:R; [|discriminate].
  apply run_runs in R. intros H. split; [eauto|].
  intros other R'. rewrite <- (runs_deterministic _ _ _ _ R _ R'). now apply check_final_sound.
Qed.
