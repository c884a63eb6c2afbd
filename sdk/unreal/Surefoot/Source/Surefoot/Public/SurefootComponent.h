// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

#pragma once

#include "CoreMinimal.h"
#include "Components/ActorComponent.h"
#include "SurefootTypes.h"
#include "Templates/PimplPtr.h"
#include "SurefootComponent.generated.h"

class AActor;
class FSurefootGame;
class USurefootPolicy;
class UTextureRenderTarget2D;

DECLARE_DYNAMIC_MULTICAST_DELEGATE(FSurefootEvent);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FSurefootResetEvent, int32, Seed);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FSurefootModeEvent, ESurefootMode, Mode);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FSurefootProblemEvent, const FString&, Text);

/** Trains a level's agents, or plays them from a policy. Give a level one. Its logic is in surefoot/session.hpp. */
UCLASS(ClassGroup = "Surefoot", meta = (BlueprintSpawnableComponent))
class SUREFOOT_API USurefootComponent : public UActorComponent
{
	GENERATED_BODY()

public:
	USurefootComponent();

	UPROPERTY(EditAnywhere, Category = "Surefoot")
	TArray<FSurefootGroup> Groups;

	/** It chooses the actions while no trainer is connected. It may be changed during play. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot|Policy")
	TObjectPtr<USurefootPolicy> Policy;

	/** Otherwise the policy acts as it was scored. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot|Policy")
	bool bOverrideNoise = false;

	/** 0 takes the best action, and 1 explores as in training. For DQN and PQN it is the chance of a random action. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot|Policy", meta = (ClampMin = 0, ClampMax = 100, EditCondition = "bOverrideNoise"))
	double Noise = 0;

	UPROPERTY(EditAnywhere, Category = "Surefoot")
	ESurefootSearch LookForTrainer = ESurefootSearch::UnlessShipping;

	/** The teams' names, if there are any. Two are the game's sides, in this order. */
	UPROPERTY(EditAnywhere, Category = "Surefoot|Teams")
	TArray<FString> Teams;

	/** What Set State shows of the whole level. Only critics see it. */
	UPROPERTY(EditAnywhere, Category = "Surefoot|Teams")
	TArray<FSurefootField> StateFields;

	/** The level's episodes are not meant to end. Turn it off for a level that plays matches. */
	UPROPERTY(EditAnywhere, Category = "Surefoot")
	bool bEndless = true;

	/** IP:PORT. Empty is SUREFOOT_ADDRESS, or else the default. */
	UPROPERTY(EditAnywhere, Category = "Surefoot")
	FString Address;

	/** The names that the trainer takes as env.NAME. */
	UPROPERTY(EditAnywhere, Category = "Surefoot")
	TArray<FString> NumberOptions;

	/** The fixed time step. With a trainer, ticks follow each other as fast as they can. */
	UPROPERTY(EditAnywhere, Category = "Surefoot|Time", meta = (ClampMin = 1))
	int32 TicksPerSecond = 60;

	/** A policy keeps to the game time between decisions that it was trained with, whatever this says now. */
	UPROPERTY(EditAnywhere, Category = "Surefoot|Time", meta = (ClampMin = 1))
	int32 TicksPerDecision = 6;

	/** With a trainer, the game runs at its real speed, for recording a player or for watching. It may be changed during play. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot|Time")
	bool bRealTime = false;

	/** How long a frame waits for the trainer, before it is drawn with the game paused. */
	UPROPERTY(EditAnywhere, Category = "Surefoot|Time", meta = (ClampMin = 0, Units = "ms"))
	int32 Patience = 30;

	/** Begin an episode: place every agent, and Join it. */
	UPROPERTY(BlueprintAssignable, Category = "Surefoot")
	FSurefootResetEvent OnReset;

	/** Apply each agent's Action. */
	UPROPERTY(BlueprintAssignable, Category = "Surefoot")
	FSurefootEvent OnAct;

	/** Reward, End and Ask. It follows OnReset at once, and OnAct after a decision's ticks. */
	UPROPERTY(BlueprintAssignable, Category = "Surefoot")
	FSurefootEvent OnReport;

	/** With neither a trainer nor a Policy, a decision's worth of game time has passed. */
	UPROPERTY(BlueprintAssignable, Category = "Surefoot")
	FSurefootEvent OnDecideAlone;

	/** Every agent has gone. With a trainer or a policy, On Reset follows. */
	UPROPERTY(BlueprintAssignable, Category = "Surefoot")
	FSurefootModeEvent OnModeChanged;

	/** Something is wrong, such as a policy that does not fit. It is also in the log. */
	UPROPERTY(BlueprintAssignable, Category = "Surefoot")
	FSurefootProblemEvent OnProblem;

	UFUNCTION(BlueprintPure, Category = "Surefoot")
	ESurefootMode GetMode() const;

	/** Gives the agent's number, or -1 if there is no episode to join. The actor is only for Get Agent Actor. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	int32 Join(const FString& Name, const FString& Group = TEXT("default"), AActor* Actor = nullptr);

	/** The numbers of the agents that have joined and not left. With Group empty, those of every group. */
	UFUNCTION(BlueprintCallable, BlueprintPure = false, Category = "Surefoot")
	TArray<int32> GetAgents(const FString& Group) const;

	UFUNCTION(BlueprintPure, Category = "Surefoot")
	AActor* GetAgentActor(int32 Agent) const;

	/** Gives one agent another policy, or another group of one, until it next joins. In training it does nothing. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Policy")
	void SetAgentPolicy(int32 Agent, USurefootPolicy* AgentPolicy, const FString& PolicyGroup);

	UFUNCTION(BlueprintCallable, Category = "Surefoot|Teams")
	int32 JoinTeam(const FString& Name, const FString& Team, const FString& Group = TEXT("default"), AActor* Actor = nullptr);

	/** Pays the whole amount to each member, living or not. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Teams")
	void RewardTeam(const FString& Team, double Amount);

	/** Win and Tie pay nothing, and end nothing. Call Over too. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Teams")
	void Win(const FString& Team);

	UFUNCTION(BlueprintCallable, Category = "Surefoot|Teams")
	void Tie();

	/** The values of State Fields, end to end. Call it in every On Report. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Teams")
	void SetState(const TArray<float>& Values);

	/** Adds to one of its group's Sets, for the agent's next Ask, or End as truncated. Each of those empties them again. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations", meta = (Keywords = "set optional array"))
	void AddElement(int32 Agent, const FString& Name, const TArray<float>& Values);

	/** Gives one of its group's Images for the agent's next Ask, or End as truncated. Each of those needs all afresh. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations")
	void SetImage(int32 Agent, const FString& Name, const TArray<uint8>& Pixels);

	/** SetImage from a render target of the image's size, as red, green and blue. Call Capture Scene first. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations")
	void SetImageFromRenderTarget(int32 Agent, const FString& Name, UTextureRenderTarget2D* Target);

	/** Observation is the values of the group's fields, end to end. With Legal empty, every choice is legal. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot", meta = (AutoCreateRefTerm = "Legal"))
	void Ask(int32 Agent, const TArray<float>& Observation, const TArray<bool>& Legal);

	/** Empty until the agent's first Ask has been answered. */
	UFUNCTION(BlueprintPure, Category = "Surefoot")
	TArray<float> Action(int32 Agent) const;

	/** The values of one head of the Action. */
	UFUNCTION(BlueprintPure, Category = "Surefoot")
	TArray<float> ActionByName(int32 Agent, const FString& Name) const;

	/** For "surefoot record --by game": the action that a player took in place of the answer to the agent's last Ask. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Recording", meta = (Keywords = "record imitation demonstration"))
	void Took(int32 Agent, const TArray<float>& Values);

	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	void Reward(int32 Agent, double Amount);

	/** It also reaches an agent that has left, and whose number another has taken. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	void RewardByName(const FString& Name, double Amount);

	UFUNCTION(BlueprintCallable, Category = "Surefoot", meta = (AutoCreateRefTerm = "FinalObservation", Why = "Terminated"))
	void End(int32 Agent, ESurefootEnding Why, const TArray<float>& FinalObservation);

	UFUNCTION(BlueprintPure, Category = "Surefoot")
	bool MustRespawn(int32 Agent) const;

	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	void Outcome(int32 Agent, ESurefootOutcome Result);

	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	void Over(ESurefootEnding Why = ESurefootEnding::Terminated);

	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	void Count(const FString& Name);

	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	void Measure(const FString& Name, float Value);

	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	void ReportError(const FString& Text);

	UFUNCTION(BlueprintPure, Category = "Surefoot")
	double OptionNumber(const FString& Name, double Otherwise) const;

	/** The value that a parameters.NAME setting has in this episode. Read it in On Reset, or later. */
	UFUNCTION(BlueprintPure, Category = "Surefoot")
	double ParameterNumber(const FString& Name, double Otherwise) const;

	UFUNCTION(BlueprintPure, Category = "Surefoot")
	FString ParameterText(const FString& Name, const FString& Otherwise) const;

	/** These add three values to an observation, along the agent's own axes. SurefootLibrary.h has more. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations")
	static void AddLocalPosition(UPARAM(ref) TArray<float>& Observation, const FTransform& Agent, FVector Point);

	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations")
	static void AddLocalDirection(UPARAM(ref) TArray<float>& Observation, const FTransform& Agent, FVector Direction);

	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations")
	static void AddLocalVelocity(UPARAM(ref) TArray<float>& Observation, const FTransform& Agent, FVector Velocity);

protected:
	virtual void BeginPlay() override;
	virtual void EndPlay(EEndPlayReason::Type Reason) override;

private:
	void BeforeTick(UWorld* World, ELevelTick TickType, float DeltaSeconds);

	TPimplPtr<FSurefootGame> Game;
	TMap<int32, TWeakObjectPtr<AActor>> AgentActors;
};
